"""Accounts for every command in the `sh` blocks of the manual, the lessons and the exercises.

Such a block shows no output, so a command passes if it succeeds. Each is either in NOT_RUN, or starts with a
program in RUN and is run after the CHANGES. Any other fails the test. Nothing asserts on a time.

Usage: test_shell_blocks.py PATH_TO_UIRC
"""
import http.client
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
import urllib.parse
from pathlib import Path

import numpy as np
from PIL import Image

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("support", "cuda")]
from pages import LIBRARY_PATHS, ROOT, UIRC, blocks, save_files  # noqa: E402
from mock_gpu import MockGpuTest  # noqa: E402

PAGES = [page for pattern in ("README.md", "*/README.md", "docs/*.md", "lessons/*.md", "exercises/*/*.md")
         for page in sorted(ROOT.glob(pattern)) if blocks(page, "sh")]

RUN = ("uirc ", "export ", "./dev demo", "./dev gpu-kit", "bench/sizes.py", "bench/general.py",
       "bench/gradients.py", "bench/toolchain.py", "bench/scaling.py", "bench/free_sizes.py",
       "bench/inference.py", "bench/picks.py", "build/bench/launch", "build/tests/random/differential ",
       "/usr/bin/python3 tests/")

# Patterns and their replacements, which make a run short and keep it in its folder. None drops a flag.
CHANGES = {
    r"uirc serve.*": r"\g<0> --port 0 --no-browser",
    r"^uirc bench .*": r"\g<0> --time 0.01",
    r"-D h=6144 -D w=8192": "-D h=24 -D w=32",
    r"--budget \d+": "--budget 1",
    r" /(autograder|grade)/": r" ./\1/",
    r"^\./dev gpu-kit$": r"\g<0> kit --only awkward.blur3",
    r"^bench/sizes\.py.*": r"\g<0> mean_mid --rounds 1 --time 0.01",
    r"^bench/general\.py.*": r"\g<0> loops/transpose --time 0.01",
    r"^bench/free_sizes\.py.*": r"\g<0> blur3 --rounds 1 --time 0.01 --factors 0.1",
    r"^bench/picks\.py.*": r"\g<0> blur3",
    r"^bench/inference\.py.*": r"\g<0> --rounds 1 --time 0.01",
    r"^bench/gradients\.py.*": r"\g<0> workloads/conv1d --rounds 1",
    r"^bench/toolchain\.py.*": r"\g<0> check --runs 1",
    r"--lines \d+": "--lines 100",
    r"^bench/scaling\.py.*": r"\g<0> jpeg --runs 1",
    r"^bench/.*": r"\g<0> --uirc build/uirc",
    r"differential (\d+) \d+": r"differential \1 2",
    r"test_docs\.py build/uirc$": r"\g<0> Manual.test_the_readme_lists_every_page",
}

INSTALLED = "tests/package/test_installed.py"
DEB = (INSTALLED, "def test_the_deb_has_the_library")
BUILD = (".ci/run", "./dev test")
WHEEL = ("tests/python/test_wheel.py", "def test_it_has_the_package")
KIT = ("tests/cuda/test_kit.py", "def test_right_kernels_pass")
EXTENSION = "lsp/vscode/package.json"
BENCH_HELP = "./dev help | grep '^  bench ' && /usr/bin/python3 bench/run.py --help"

# For each command: the file and the text in it with which CI does the same or the nearest thing, or None if
# it does not; and a check, which must succeed and print each of the command's flags.
NOT_RUN = {
    # These build or test the whole project, or install it.
    "./dev test": (BUILD, "./dev help | grep '^  test '"),
    "./dev build": (BUILD, "./dev help | grep '^  build '"),
    "./dev package": (DEB, "./dev help | grep '^  package '"),
    "sudo apt install ./build/uirc_*.deb": (DEB, "grep 'PACKAGE_NAME \"uirc\"' build/CPackConfig.cmake"),
    "cmake --install build --prefix ~/.local":
        ((INSTALLED, "def test_find_package_with_either_compiler"), "$CMAKE --install 2>&1 | grep -e --"),
    "cmake -S . -B build -DUIRC_TESTS=OFF":
        (("tests/package/test_fetched.py", "def test_it_builds_the_library_alone"),
         "$CMAKE --help && grep ^UIRC_ build/CMakeCache.txt | sed s/^/-D/"),
    "cmake --build build": (BUILD, "$CMAKE --help"),
    "cmake --build build --target launch": (BUILD, "test -x build/bench/launch && $CMAKE --build 2>&1 | cat"),
    "./dev wheel": (WHEEL, "./dev help | grep '^  wheel '"),
    "pip install build-wheel/uir-*.whl": (WHEEL, "./dev help | grep build-wheel"),
    "./dev site public": ((".ci/run", "./dev test-site"), "./dev help | grep '^  site '"),
    # These need a second machine, with a GPU.
    "scp -r build/gpu-kit gpu-machine:": (KIT, "bench/gpu_kit.py --help | grep build/gpu-kit"),
    "bench/gpu_counts.py": (None, "bench/gpu_counts.py --uirc uirc examples/padded_conv.uir | grep padded"),
    "ssh gpu-machine gpu-kit/run": (KIT, "bench/kit/run --help"),
    # These need Halide.
    "./dev bench --rounds 5 --chart docs/ratios.svg": (None, BENCH_HELP),
    "./dev bench --json times.json --chart ratios.svg": (None, BENCH_HELP),
    "./dev bench blur3 matmul --only best --rounds 3": (None, BENCH_HELP),
    # These need the network or VS Code.
    "./dev bench-layouts --rounds 5":
        (None, "./dev help | grep '^  bench-layouts ' && grep -e --rounds bench/layouts.py"),
    "./dev bench-python calls": (None, "./dev help | grep '^  bench-python ' && test -f bench/calls.py"),
    "./dev bench-python cliffs": (None, "./dev help | grep '^  bench-python ' && test -f bench/cliffs.py"),
    "./dev bench-python libraries":
        (None, "./dev help | grep '^  bench-python ' && test -f bench/libraries.py"),
    "./dev bench-python models": (None, "./dev help | grep '^  bench-python ' && test -f bench/models.py"),
    "npm install": (None, f"grep '\"dependencies\":' {EXTENSION}"),
    "npm run package": (None, f"grep '\"package\":' {EXTENSION}"),
    "code --install-extension uir.vsix": (None, f"grep -e '--out uir.vsix' {EXTENSION}"),
    # This needs a build of its own. All flags but the first are libFuzzer's.
    "build-fuzz/tests/fuzz/fuzzer --target=TARGET -minimize_crash=1 -runs=10000"
    " -exact_artifact_path=smallest FILE":
        (None, "grep Usage: tests/fuzz/fuzzer.cpp &&"
               " strings $(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer[.-]*a | sed s/^/-/"),
}
OTHERS_FLAGS = ("scp", "code")  # programs that CI lacks, so that their flags cannot be checked


def commands(page):
    """Without comments, and with each side of an && apart."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    parts = (part.strip() for line in lines for part in re.sub(r"(^|\s)#.*", "", line).split(" && "))
    return [part for part in parts if part]


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))


def changed(command):
    for pattern, replacement in CHANGES.items():
        command = re.sub(pattern, replacement, command)
    return command


def is_run(command):
    return command not in NOT_RUN and command.startswith(RUN)


def lay_out_checkout():
    """Makes this folder look like a checkout that is built already, so its ./dev builds nothing."""
    for name in ("api", "bench", "examples", "exercises", "tests", "lsp"):
        Path(name).symlink_to(ROOT / name)
    Path("build").symlink_to(UIRC.parent)
    functions, dispatch = (ROOT / "dev").read_text().split("\ncase ${1:-} in\n")
    Path("dev").write_text(functions + "\nbuild() { :; }\ninstall() { :; }\ncase ${1:-} in\n" + dispatch)
    Path("dev").chmod(0o755)


def lay_out_submissions():
    exercise = ROOT / "exercises/conv1d-valid"
    for folder in ("exercise", "grade/tests"):
        shutil.copytree(exercise, folder)
    for folder in ("autograder/submission", "grade/student", "submission"):
        os.makedirs(folder)
        shutil.copy(exercise / "solution.uir", f"{folder}/answer.uir")


def lay_out(page):
    """Gives this folder the files that the page's reader would have."""
    if page.parent.parent == ROOT / "exercises":
        shutil.copytree(page.parent, ".", dirs_exist_ok=True)
        shutil.copy(next(page.parent.glob("starter.*")), "FILE")
    elif page.name == "teaching.md":
        lay_out_submissions()
    else:
        lay_out_checkout()
        save_files(page, Path())
        pixels = np.random.default_rng(0).integers(0, 256, (19, 37), np.uint8)
        Image.fromarray(pixels).save("photo.png")
        np.save("in.npy", pixels.astype(np.float32))


class ShellBlocks(MockGpuTest):
    def setUp(self):
        super().setUp()
        self.top = Path.cwd()
        Path("bin").mkdir()
        Path("bin/uirc").symlink_to(UIRC)
        self.env.pop("BUILD_DIR", None)
        self.env.setdefault("CMAKE", "cmake")
        self.env.update(PATH=f"{self.top / 'bin'}{os.pathsep}{self.env['PATH']}", PYTHONDONTWRITEBYTECODE="1")

    def shell(self, command):
        return self.call("bash", "-c", command).stdout

    def check_server(self, command):
        with subprocess.Popen(shlex.split(command), env=self.env, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as server:
            try:
                url = urllib.parse.urlsplit(server.stdout.readline().strip())
                self.assertEqual(url.hostname, "127.0.0.1")
                connection = http.client.HTTPConnection(url.netloc, timeout=60)
                connection.request("GET", f"{url.path}?{url.query}")
                response = connection.getresponse()
                self.assertEqual(response.status, 200)
                self.assertIn(b"<html", response.read())
                connection.close()
            finally:
                server.terminate()
        self.assertEqual(server.returncode, 0)

    def check_export(self, command):
        """It must set what the `console` blocks are compiled and run with."""
        values = self.shell(f"{command} && printenv {' '.join(LIBRARY_PATHS)}").splitlines()
        self.assertEqual([os.path.realpath(value) for value in values], list(LIBRARY_PATHS.values()))

    def check(self, command):
        if "uirc serve" in command:
            self.check_server(command)
        elif command.startswith("export "):
            self.check_export(command)
        else:
            printed = self.shell(command)
            if command.startswith(("bench/", "build/bench/")):
                self.assertRegex(printed, r"---: \|\n\| .*\d")
            for file in re.findall(r" (?:-o |--out \w+=)(\S+)", command):
                self.assertTrue(Path(file).read_bytes(), file)

    def test_each_command_is_run_or_listed(self):
        found = [command for page in PAGES for command in commands(page)]
        self.assertEqual([command for command in found if not is_run(command) and command not in NOT_RUN], [])
        self.assertEqual(set(NOT_RUN) - set(found), set())
        run = list(filter(is_run, found))
        self.assertEqual([start for start in RUN if not any(each.startswith(start) for each in run)], [])
        self.assertEqual([change for change in CHANGES if not any(re.search(change, c) for c in run)], [])
        for command in run:
            self.assertLessEqual(flags(command), flags(changed(command)))

    def test_commands_succeed(self):
        for number, page in enumerate(PAGES):
            (self.top / str(number)).mkdir()
            os.chdir(self.top / str(number))
            lay_out(page)
            for command in filter(is_run, commands(page)):
                with self.subTest(page=str(page.relative_to(ROOT)), command=command):
                    self.check(changed(command))

    def test_commands_that_are_not_run_exist(self):
        lay_out_checkout()
        for command, (instead, check) in NOT_RUN.items():
            with self.subTest(command=command):
                if instead:
                    self.assertIn(instead[1], (ROOT / instead[0]).read_text())
                known = flags(self.shell(check))
                if command.split()[0] not in OTHERS_FLAGS:
                    self.assertEqual(flags(command) - known, set())


if __name__ == "__main__":
    unittest.main()
