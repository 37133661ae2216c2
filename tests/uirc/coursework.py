"""What the tests of handing in share: an exercise in C, answers to it, and a class's marks."""
import csv
import io
import zipfile
from pathlib import Path

from harness import ROOT, CommandTest

VALID = ROOT / "exercises/conv1d-valid"
RIGHT = (VALID / "solution.uir").read_text()
WRONG = (VALID / "mistakes/no_reset.uir").read_text()

# Of its 4 points, 1 is for three elements and 3 are for a hidden thirty-seven.
NEGATE = {
    "exercise.toml": """version = 1
id = "negate-c"
title = "Negate each element"
language = "c"
function = "negate"
arguments = ["x", "N", "y"]
outputs = ["y"]
values = { x = [-99, 99] }
hints = ["Store to all of y."]
group = [{ name = "Short <&>", points = 1, cases = 2, sizes = [{ N = 3 }] },
         { name = "Long", points = 3, cases = 2, sizes = [{ N = 37 }], hidden = true }]
""",
    "statement.md": "Set y[i] to -x[i].\n",
    "reference.uir": """%N = size 3
%x = param slot=0 dtype=i32 shape=[%N]
%y = param slot=1 dtype=i32 shape=[%N]
%values = load %x
%negated = mul %values -1
%done = store %y %negated
""",
}


def negate(first="", count="N"):
    """An answer in C, which is right unless it does something else `first` or stops at another `count`."""
    return ("#include <stdio.h>\nvoid negate(const int *x, int N, int *y) {\n"
            f"  {first}\n  for (int i = 0; i < {count}; i++) y[i] = -x[i];\n}}\n")


ENDLESS = negate("for (volatile int k = 0; k < 1;) {}")
SHORT_ONLY = negate(count="3")


def encoded(contents):
    return contents.encode() if isinstance(contents, str) else contents


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, encoded(contents))
    return packed.getvalue()


def hand_in(where, files):
    """Writes a zip if `where` is named like one, and otherwise a folder."""
    if where.endswith(".zip"):
        Path(where).write_bytes(zipped(files))
        return where
    for name, contents in files.items():
        Path(where, name).parent.mkdir(parents=True, exist_ok=True)
        Path(where, name).write_bytes(encoded(contents))
    return where


def gradebook(folder="marks"):
    with open(f"{folder}/gradebook.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(title):
    return {row["Student"]: row[title] for row in gradebook()}


def report_of(student):
    return Path("marks", column("Report")[student]).read_text()


class CourseworkTest(CommandTest):
    def setUp(self):
        super().setUp()
        hand_in("negate-c", NEGATE | {"solution.c": negate(), "starter.c": negate(count="0")})

    def mark(self, submissions, *words, **options):
        return self.uirc("grade-class", submissions, *(words or ["conv1d-valid"]), "-o", "marks", **options)

    def assert_harmless(self, text):
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
