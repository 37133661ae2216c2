"""Runs the .test files in this folder, and compares all that uirc prints with what they record.

Usage: run_golden.py UIRC [--update]

A file is a comment, and then sections. --update rewrites the last three kinds.

  == file NAME      a file for the commands to read; examples/ and exercises/ are there too
  == uirc WORD...   a command
  == status N       its exit status, if not 0
  == stdout         its standard output, if any
  == stderr         its standard error, if any
"""
import difflib
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def record(uirc, words, folder):
    done = subprocess.run([uirc, *shlex.split(words)], cwd=folder, capture_output=True, text=True)
    text = f"== status {done.returncode}\n" if done.returncode else ""
    for name, printed in (("stdout", done.stdout), ("stderr", done.stderr)):
        text += f"== {name}\n{printed}" if printed else ""
    return text


def replay(uirc, text):
    """Gives the file with its recorded sections made anew."""
    result, *parts = re.split(r"^== (file|uirc|status|stdout|stderr) ?(.*)\n", text, flags=re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("examples", "exercises"):
            Path(folder, name).symlink_to(HERE.parent.parent / name)
        for kind, words, body in zip(parts[0::3], parts[1::3], parts[2::3]):
            if kind == "file":
                Path(folder, words).write_text(body)
                result += f"== file {words}\n{body}"
            elif kind == "uirc":
                result += f"== uirc {words}\n{record(uirc, words, folder)}"
    return result


def main(uirc, *flags):
    paths = sorted(HERE.glob("*.test"))
    failed = 0
    for path in paths:
        recorded = path.read_text()
        actual = replay(Path(uirc).resolve(), recorded)
        if actual != recorded and "--update" in flags:
            path.write_text(actual)
            print(f"rewrote {path}")
        elif actual != recorded:
            failed += 1
            sys.stdout.writelines(
                difflib.unified_diff(recorded.splitlines(True), actual.splitlines(True), str(path), "now"))
    print(f"{len(paths) - failed} passed, {failed} failed")
    if failed:
        print("If the new output is right, record it with ./dev test --update")
    return 1 if failed or not paths else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
