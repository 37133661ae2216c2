"""uirc learn, on a small course of the test's own. Usage: test_learn.py PATH_TO_UIRC"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

UIRC = Path(sys.argv[1]).resolve()
EXERCISE = Path(__file__).resolve().parents[2] / "exercises/conv1d-valid"
LESSON = """+++
title = "Sliding"
week = 3
exercises = ["conv1d-valid"]
+++
# Sliding

A window *slides*.

```uir
# two.uir: stores 2
%y = param slot=0 dtype=i32 shape=[]
%done = store %y 2
```

## Counting

```question
ask = "Where can 3 taps start in 6 elements?"
answer = "[0, 3]"
hint = "The last tap must fit."
why = "Starting at 4 would read element 6."
```

```question
ask = "Is a weight flipped?"
choices = ["yes", "no"]
answer = "no"
hint = "Look at w[0]."
why = "w[0] goes with x[i]."
```
"""
TO_THE_EXERCISE = "\n[0,3]\nb\n"


class Learn(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.home = Path(temporary.name)
        self.exercise = self.home / "data/exercises/conv1d-valid"
        shutil.copytree(EXERCISE, self.exercise)
        (self.home / "data/lessons").mkdir()
        (self.home / "data/lessons/01-sliding.md").write_text(LESSON)
        self.options = dict(cwd=self.home, env={**os.environ, "UIRC_DATA": str(self.home / "data")},
                            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.work = self.home / "uir-course/exercises/conv1d-valid/conv1d-valid.uir"
        self.progress = self.home / "uir-course/progress.json"

    def learn(self, typed="", *flags, status=0, **options):
        result = subprocess.run([UIRC, "learn", *flags], input=typed, timeout=60,
                                **{**self.options, **options})
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def test_questions_take_a_wrong_answer_a_hint_and_a_right_one(self):
        output = self.learn("\n[0, 4]\nhint\n[0,3]\nshow\n")
        for part in ("A window slides.", "Not quite", "last tap must fit", "Right.", "The answer is no"):
            self.assertIn(part, output)
        self.assertIn("store %y 2", (self.home / "uir-course/lessons/sliding/two.uir").read_text())
        self.assertNotIn("Question", self.learn())

    def test_a_reply_that_cannot_be_read_is_explained(self):
        output = self.learn("?\n\n0 to 3\n[0,3]\nmaybe\na\n")
        places = [output.index(part) for part in ("Press Enter alone", "Counting", "square brackets",
                                                  "Right.", "letter of a choice", "Not quite")]
        self.assertEqual(places, sorted(places))

    def test_hints_come_one_at_a_time_and_are_remembered(self):
        output = self.learn(TO_THE_EXERCISE + "hint\n")
        self.assertIn("Hint 1 of 2", output)
        self.assertNotIn("Hint 2", output)
        self.assertIn("Hint 2 of 2", self.learn("hint\n"))

    def test_each_save_is_graded(self):
        self.learn(TO_THE_EXERCISE)
        with subprocess.Popen([UIRC, "learn"], stdin=subprocess.PIPE, **self.options) as tutor:
            for saved, awaited in ((None, "graded each time"),
                                   ("mistakes/flipped_taps.uir", "wrong way round"),
                                   ("solution.uir", "passed")):
                if saved:
                    os.replace(shutil.copy(EXERCISE / saved, self.home / "draft"), self.work)
                self.assertTrue(any(awaited in line for line in tutor.stdout), awaited)
            self.assertIn("finished the whole course", tutor.communicate("\n")[0])
        inside = self.work.parent
        self.assertTrue(json.loads(self.learn("", "--json", cwd=inside))[0]["finished"])

    def test_resets_keep_every_version(self):
        self.learn(TO_THE_EXERCISE)
        for number in (1, 2):
            self.work.write_text(f"# try {number}\n")
            self.learn("", "--reset", "conv1d-valid")
        self.assertEqual(self.work.read_text(), (EXERCISE / "starter.uir").read_text())
        self.assertEqual([path.read_text() for path in sorted(self.work.parent.glob("*.old-*"))],
                         ["# try 1\n", "# try 2\n"])

    def test_an_update_replaces_only_what_was_not_touched(self):
        self.learn(TO_THE_EXERCISE)
        self.work.write_text("# mine\n")
        (self.exercise / "starter.uir").write_text("# a better starter\n")
        (self.exercise / "statement.md").write_text("A better statement.\n")
        self.assertIn("Yours is as you left it", self.learn())
        self.assertEqual(self.work.read_text(), "# mine\n")
        self.assertEqual(self.work.with_suffix(".new-1.uir").read_text(), "# a better starter\n")
        self.assertEqual((self.work.parent / "statement.md").read_text(), "A better statement.\n")

    def test_progress_that_cannot_be_read_is_left_alone_and_work_outlives_it(self):
        self.learn(TO_THE_EXERCISE)
        self.work.write_text("# mine\n")
        for text, cause in (('{"version": 1, "lessons_r', "is damaged"), ('{"version": 2}', "has version 2")):
            self.progress.write_text(text)
            self.assertIn(cause, self.learn(status=2))
            self.assertEqual(self.progress.read_text(), text)
        self.progress.unlink()
        self.learn(TO_THE_EXERCISE)
        self.assertEqual(self.work.read_text(), "# mine\n")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
