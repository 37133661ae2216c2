"""What the tests of the command line share. Each is run as: python3 SCRIPT UIRC [TEST...]"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

UIRC = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "examples/workloads"
PADDED = ROOT / "exercises/conv1d-padded"


class CommandTest(unittest.TestCase):
    """Runs each test in an empty folder, with a cache of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.env = {key: value for key, value in os.environ.items() if key not in ("NO_COLOR", "UIRC_DATA")}
        self.env.update(UIRC_CACHE=f"{folder.name}/cache", TERM="xterm")

    def call(self, *words, status=0, stdin="", **env):
        done = subprocess.run([str(word) for word in words], input=stdin, capture_output=True, text=True,
                              env=self.env | env)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def uirc(self, *words, **options):
        return self.call(UIRC, *words, **options).stdout

    def refused(self, words, *causes, status=2, **env):
        """Expects no result, and one line that names the causes."""
        done = self.call(UIRC, *words, status=status, **env)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"\Aerror: .*\n\Z")
        for cause in causes:
            self.assertIn(cause, done.stderr)

    def copier(self, dtype, shape):
        """Writes a program that copies x to y, and gives its name. %h and %w are sizes."""
        sizes = "".join(f"{name} = size 1\n" for name in ("%h", "%w") if name in shape)
        Path("copy.uir").write_text(f"{sizes}%x = param slot=0 dtype={dtype} shape={shape}\n"
                                    f"%y = param slot=1 dtype={dtype} shape={shape}\n"
                                    "%t = load %x\n%s = store %y %t\n")
        return "copy.uir"


class ExerciseTest(CommandTest):
    """For tests that start an exercise in ./task, and change it."""

    def start(self, language):
        shutil.rmtree("task", ignore_errors=True)
        self.uirc("new", "task", "--language", language)

    def changed(self, name, old, new):
        """The text of one of the exercise's files, with a replacement."""
        text = Path("task", name).read_text()
        self.assertIn(old, text)
        return text.replace(old, new)

    def edit(self, name, old, new):
        Path("task", name).write_text(self.changed(name, old, new))

    def report(self, submission, *flags, passes=False):
        """Grades a text or bytes."""
        Path("handed_in").write_bytes(submission if isinstance(submission, bytes) else submission.encode())
        return json.loads(self.uirc("grade", "./task", "handed_in", "--format", "json", *flags,
                                    status=0 if passes else 1))
