#!/usr/bin/python3
"""Times uirc itself: the oracle, the grader, the verifier and the lowering, a Markdown table each.

But for the oracle's, times are of the whole command, start-up included, as the median of several runs.
"""
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import generated
from common import ROOT, Uirc, argument_parser, chosen, print_header, print_row, workload_file

PARTS = ("oracle", "grade", "check", "lower")


def command_ms(uirc: Uirc, runs: int, *arguments: object) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        uirc(*arguments)
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def peak_megabytes(uirc: Uirc, *arguments: object) -> float:
    """A child's peak starts from its parent's size, so the parent is a fresh, small interpreter."""
    script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
              "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    kibibytes = subprocess.check_output([sys.executable, "-Sc", script, uirc.path, *map(str, arguments)])
    return int(kibibytes) * 1024 / 1e6


def oracle(uirc: Uirc) -> None:
    print_header(["program", "plain C ms", "oracle ms", "ratio"])
    for name in ("loops/conv1d", "loops/conv2d"):
        program = workload_file(name)
        plain, interpreted = (uirc.bench(program, "--no-limits", "--backend", backend)["median_ms"]
                              for backend in ("c", "oracle"))
        print_row([name, plain, interpreted, interpreted / plain])


def grade(uirc: Uirc, runs: int) -> None:
    folders = [ROOT / "exercises" / exercise["id"] for exercise in json.loads(uirc("exercises", "--json"))]
    times = sorted((command_ms(uirc, runs, "grade", folder, folder / "solution.uir"), folder.name)
                   for folder in folders if (folder / "solution.uir").exists())
    print_header(["exercises in .uir", "median ms to grade", "over 20 ms", "slowest", "its ms"])
    print_row([len(times), times[len(times) // 2][0], sum(ms > 20 for ms, _ in times), *times[-1][::-1]])


def check(uirc: Uirc, runs: int, program: Path, lengths: list[int]) -> None:
    print_header(["shape", "lines", "ms to check", "microseconds a line", "peak MB"])
    for shape, generate in generated.SHAPES.items():
        for lines in lengths:
            program.write_text(generate(lines))
            ms = command_ms(uirc, runs, "check", program)
            print_row([shape, f"{lines:,}", ms, ms * 1e3 / lines, peak_megabytes(uirc, "check", program)])


def lower(uirc: Uirc, runs: int, program: Path) -> None:
    print_header(["stencils", "ms to lower", "lines"])
    for count in (25, 50, 100):
        program.write_text(generated.stencils(count))
        print_row([count, command_ms(uirc, runs, "lower", program), uirc("lower", program).count("\n")])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="all by default: " + " ".join(PARTS))
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="5 by default")
    parser.add_argument("--lines", type=int, action="append", metavar="N",
                        help="a length to check; 10000, 100000 and 300000 by default")
    arguments = parser.parse_intermixed_args()
    uirc, runs = arguments.uirc, arguments.runs
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "generated.uir"
        for part in chosen(arguments.parts, PARTS):
            if part == "oracle":
                oracle(uirc)
            elif part == "grade":
                grade(uirc, runs)
            elif part == "check":
                check(uirc, runs, program, arguments.lines or [10_000, 100_000, 300_000])
            else:
                lower(uirc, runs, program)
            print()


if __name__ == "__main__":
    main()
