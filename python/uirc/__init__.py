"""The uirc command, as a wheel carries it. This folder is its prefix, with bin, lib and share."""
import os
import signal
import sys

PATH = os.path.join(os.path.dirname(__file__), "bin", "uirc")


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(PATH, [PATH, *sys.argv[1:]])
