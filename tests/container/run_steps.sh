#!/usr/bin/env bash
# Runs the dev container's steps in a bare Debian root, and then uses uirc there as a student would. It needs root.
# Usage, from the top of the source: unshare --mount tests/container/run_steps.sh FOLDER
set -euo pipefail
root=$1 user=root

inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin runuser -u "$user" -- sh -ec "$1" </dev/null; }

while read -r step words; do
  case $step in
    '#' | '') ;;
    FROM)
      debootstrap --variant=minbase "${words#debian:}" "$root" >/dev/null
      mount --rbind /proc "$root/proc" && mount --rbind /dev "$root/dev"
      ;;
    COPY) cp "${words% *}" "$root${words#* }" ;;
    RUN) inside "$words" ;;
    USER) user=$words ;;
    *) echo "This script does not know the step $step" >&2 && exit 1 ;;
  esac
done <.devcontainer/Dockerfile

git ls-files -z | tar --null -T - -c --transform 's,^,uirc/,S' | tar -x -C "$root/home/$user"
chroot "$root" chown -R "$user" "/home/$user"
inside "cd ~/uirc; $(sed -n 's/.*"postCreateCommand": "\(.*\)",/\1/p' .devcontainer/devcontainer.json)"
inside 'cd ~/uirc; ./dev demo
  build/uirc grade conv2d-c exercises/conv2d-c/solution.c
  timeout 3 build/uirc serve --no-browser --port 0 --workspace ~/work | grep -q ^http://127.0.0.1'
echo "The steps work."
