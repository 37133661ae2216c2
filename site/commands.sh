# ./dev site and ./dev test-site. dev reads this file, and so lends it its functions and variables.
# shellcheck shell=bash disable=SC2154

# Makes an environment of conda-forge's packages, unless that has been done.
install_conda() {
  local prefix=$1
  [[ $(cat "$prefix/wanted" 2>/dev/null) != "${*:2}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Installing ${*:2} needs micromamba on the PATH. docs/site.md says how to get it." >&2
    exit 1
  fi
  echo "Installing ${*:2} in $prefix" >&2
  micromamba create --yes --quiet --prefix "$PWD/$prefix" --override-channels --channel conda-forge "${@:2}"
  echo "${*:2}" >"$prefix/wanted"
}

# Unpacks the sources of some of the distribution's packages. apt gets lists of its own, and so needs no root.
install_sources() {
  local folder=$PWD/$1 name
  [[ ! -d $folder ]] || return 0
  echo "Fetching the sources of ${*:2}" >&2
  rm -rf "$folder.part" && mkdir -p "$folder.part"/apt/{parts,lists/partial,cache}
  (
    cd "$folder.part/apt" || exit
    for name in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
      [[ ! -f $name ]] || sed -E 's/^(Types: )?deb\b( |$)/\1deb-src\2/' "$name" >"parts/${name##*/}"
    done
    local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/parts"
      -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --tar-only --download-only "${@:2}" >/dev/null
    rm -f ./*.asc
    for name in "${@:2}"; do
      mkdir "../$name"
      tar -xf "$name"_*.orig.tar.* -C "../$name" --strip-components 1
    done
  )
  rm -r "$folder.part/apt"
  mv "$folder.part" "$folder"
}

build_wasm() {
  local flags
  read -ra flags <<<"${CMAKE_FLAGS:-}"
  install "${build_packages[@]}" xz-utils bzip2
  install_conda build-site/emscripten emscripten=4.0.9
  install_conda build-site/binaryen binaryen=121 # the one that comes with Emscripten cannot lower a 64-bit table
  install_sources build-site/sources isl md4c libpng1.6 zlib
  local -x PATH=$PWD/build-site/emscripten/bin:$PATH EM_BINARYEN_ROOT=$PWD/build-site/binaryen
  mkdir -p build-site/npm
  if ! cmp -s site/package.json build-site/npm/installed.json; then
    cp site/package.json build-site/npm
    npm install --prefix build-site/npm --loglevel error --ignore-scripts --no-audit --no-fund
    cp site/package.json build-site/npm/installed.json
  fi
  emcmake cmake -S . -B build-site -G Ninja --log-level=WARNING "${flags[@]}"
  cmake --build build-site --parallel "$jobs"
}

site() {
  local folder=${1:?name the folder, as in ./dev site public} file
  [[ $folder == /* ]] || folder=$started_in/$folder
  if [[ -e $folder && -n $(ls -A "$folder") && ! -f $folder/uirc.wasm ]]; then
    echo "$folder is neither empty nor a site; nothing was changed." >&2
    exit 2
  fi
  build uirc
  build_wasm
  mkdir -p "$folder"
  cp build-site/uirc.{js,wasm} lab/pages/* "$folder"
  cp site/pages/* "$folder"
  cp build-site/npm/node_modules/fflate/esm/browser.js "$folder/fflate.js"
  grep -o 'codemirror/[^"]*' lab/pages/index.html | while read -r file; do
    command install -D -m 644 "/usr/share/javascript/$file" "$folder/$file"
  done
  rm -f "$folder/course.json"
  "$build_dir/uirc" site -o "$folder"
}

test_site() {
  install "${test_packages[@]}" firefox-esr
  install_conda build-site/geckodriver geckodriver
  site "$PWD/build-site/public"
  PATH=$PWD/build-site/geckodriver/bin:$PATH UIRC_SITE=$PWD/build-site/public \
    UIRC_AXE=$PWD/build-site/npm/node_modules/axe-core/axe.min.js \
    ctest --test-dir "$build_dir" -C Site -R '^site\.' --parallel "$jobs" --output-on-failure --no-tests=error "$@"
}
