#!/usr/bin/python3
"""Times uirc grade-class on a generated Canvas download, and prints a Markdown table.

Each student hands in five exercises: three programs, a schedule and a C function. Every file differs from
the others, and is right, a typical mistake, the starter, cut short or endless. The time is that of the whole
command, from an empty cache, on the CPUs that this process may use. The marks are then checked.
"""
import csv
import os
import random
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from common import ROOT, argument_parser, print_header, print_row

EXERCISES = ("conv1d-valid", "conv1d-padded", "conv2d-same", "blur-strips", "conv2d-c")
PERCENTAGES = {"right": 60, "mistaken": 27, "starter": 5, "cut short": 5, "endless": 3}
ENDLESS_LOOP = """
%spin_cell = alloc dtype=i32 shape=[]
%spin_outer = range 1000000000
%spin_inner = range 1000000000
%spin_value = xor %spin_outer %spin_inner
%spin_write = store %spin_cell %spin_value
%spin_row = end %spin_write %spin_inner
%spin_all = end %spin_row %spin_outer
"""


def kinds(students: int, numbers: random.Random) -> list[str]:
    """One for each student, in the stated proportions."""
    hundred = [kind for kind, percentage in PERCENTAGES.items() for _ in range(percentage)]
    chosen = [hundred[99 - number * 100 // students] for number in range(students)]
    numbers.shuffle(chosen)
    return chosen


def answer(kind: str, solution: Path, numbers: random.Random) -> str:
    text = solution.read_text()
    if kind == "right":
        return text
    if kind == "starter":
        return solution.with_stem("starter").read_text()
    if kind == "cut short":
        return text[:len(text) // 2]
    if kind == "endless" and solution.suffix == ".c":
        return text.replace("{", "{\n  for (volatile int spin = 0; spin < 1;) {}", 1)
    if kind == "endless":
        return text + ENDLESS_LOOP
    return numbers.choice(sorted((solution.parent / "mistakes").iterdir())).read_text()


def write_download(path: Path, students: int) -> dict[tuple[int, str], str]:
    """Gives the kind of each answer, by student and exercise."""
    numbers = random.Random(0)
    handed_in: dict[tuple[int, str], str] = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as download:
        for exercise in EXERCISES:
            solution = next((ROOT / "exercises" / exercise).glob("solution.*"))
            comment = "//" if solution.suffix == ".c" else "#"
            for student, kind in enumerate(kinds(students, numbers)):
                if kind == "endless" and solution.suffix == ".sched":  # which cannot be
                    kind = "mistaken"
                handed_in[student, exercise] = kind
                download.writestr(f"student{student}_{student}_{len(handed_in)}_{exercise}{solution.suffix}",
                                  f"{answer(kind, solution, numbers)}\n{comment} by student {student}\n")
    return handed_in


def check_marks(gradebook: Path, handed_in: dict[tuple[int, str], str]) -> None:
    with gradebook.open(encoding="utf-8-sig", newline="") as file:
        rows = {int(row["ID"]): row for row in csv.DictReader(file)}
    for (student, exercise), kind in handed_in.items():
        mark = float(rows[student][exercise])
        if (mark == 100) != (kind == "right"):
            sys.exit(f"student {student}'s answer to {exercise} is {kind}, but got {mark:g} out of 100")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--students", type=int, default=300, metavar="N", help="300 by default")
    arguments = parser.parse_args()
    if arguments.students < 1:
        parser.error("--students must be at least 1")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["UIRC_CACHE"] = str(folder / "cache")
        handed_in = write_download(folder / "submissions.zip", arguments.students)
        seconds = []
        for _ in ("afresh", "from the journal"):
            start = time.perf_counter()
            arguments.uirc("grade-class", folder / "submissions.zip", "-o", folder / "marks", "--seed", 1,
                           *(ROOT / "exercises" / exercise for exercise in EXERCISES))
            seconds.append(time.perf_counter() - start)
            check_marks(folder / "marks" / "gradebook.csv", handed_in)
    counts = Counter(handed_in.values())
    print_header(["students", *PERCENTAGES, "cores", "seconds", "seconds to run again"])
    print_row([arguments.students, *(counts[kind] for kind in PERCENTAGES), len(os.sched_getaffinity(0)),
               *seconds])


if __name__ == "__main__":
    main()
