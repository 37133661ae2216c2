"""Times uirc beside hand-scheduled Halide and OpenBLAS, and prints a Markdown table.

"auto" is -O, "relaxed" is -O --relaxed-math, and "best" is bench/schedules/CPU/NAME.sched where
there is one. Each result is checked against numpy first. The rivals then take turns in short batches,
on the same buffers and the same number of threads: one for each CPU that this process may use, which
`taskset` narrows. A ratio is uirc's time over the peer's in one round, as the median of all rounds.
In a mean, one under 0.5 counts as 0.5.

Example:
  ./dev bench --chart docs/ratios.svg
"""
import json
import os
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Sequence

from chart import bar_chart
from common import BENCH, WORKLOADS, Uirc, argument_parser, chosen, geometric_mean, print_header, print_row

RELAXED = "matmul_relaxed"
NAMES = (*WORKLOADS, "loops/conv1d", "loops/conv2d", RELAXED)
VARIANTS = ("auto", "relaxed", "best")
CHARTED = {"auto": "-O", "best": "best schedule"}
THREADS = len(os.sched_getaffinity(0))

# An idle pool spins for a few milliseconds: through the gap between two calls, but not into a rival's batch.
POOLS = {"KMP_BLOCKTIME": "5", "GOMP_SPINCOUNT": "200000", "OPENBLAS_THREAD_TIMEOUT": "24"}


def pools(threads: int) -> dict[str, str]:
    """The environment that sets up every library's pool of threads."""
    return POOLS | {f"{library}_NUM_THREADS": str(threads) for library in ("HL", "OMP", "OPENBLAS", "MKL")}


@dataclass
class Result:
    name: str
    ms: dict[str, float]  # by variant, and "peer"
    ratios: dict[str, float]
    passes_ms: float | None
    rounds_ms: dict[str, list[float]]


def variants(name: str, only: str | None) -> dict[str, list[str]]:
    """uirc's options for each variant. With no schedule file, -O is the best there is."""
    cpu = "avx512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "avx2"
    schedule = BENCH / "schedules" / cpu / f"{name}.sched"
    found = {"auto": ["-O"]}
    if name in WORKLOADS:
        found["relaxed"] = ["-O", "--relaxed-math"]
    if schedule.exists():
        found["best"] = ["--schedule", str(schedule)]
    if only:
        found = {only: found[only]} if only in found else {"auto": found["auto"]}
    return {key: options + ["--relaxed-math"] * (name == RELAXED) for key, options in found.items()}


def measure(uirc: Uirc, name: str, only: str | None, rounds: int) -> Result | None:
    """Runs one workload in a process of its own, which says why if it fails."""
    environment = os.environ | pools(THREADS)
    program, peer = name, Path(name).name
    if name == RELAXED:
        program, peer = "matmul", "matmul_openblas"
        for older_kernel in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            environment.pop(older_kernel, None)
    done = subprocess.run([sys.executable, BENCH / "side_by_side.py", "--uirc", uirc.path, program, peer,
                           json.dumps(variants(name, only)), str(rounds)],
                          env=environment, stdout=subprocess.PIPE)
    if done.returncode:
        return None
    report = json.loads(done.stdout)
    times = report["rounds_ms"]
    ratios = {key: statistics.median(ours / theirs for ours, theirs in zip(times[key], times["peer"]))
              for key in VARIANTS if key in times}
    return Result(name, {key: statistics.median(times[key]) for key in times}, ratios,
                  report["passes_ms"], times)


def geometric_means(results: Sequence[Result], only: str | None) -> dict[str, float]:
    """Over the twelve workloads alone. One with no schedule counts its -O as its best."""
    ratios = [result.ratios for result in results if result.name in WORKLOADS]
    return {key: geometric_mean(each.get(key) or each["auto"] for each in ratios)
            for key in VARIANTS if ratios and only in (None, key)}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default: " + " ".join(NAMES))
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures, round by round")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the ratios of auto and best")
    parser.add_argument("--rounds", type=int, default=9, metavar="N", help="9 by default")
    parser.add_argument("--only", choices=VARIANTS, help="time one variant beside the peer")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = chosen(arguments.names, NAMES)

    print_header(["workload", "peer ms", "`-O` ms", "`-O` ratio", "relaxed ms", "relaxed ratio", "best ms",
                  "best ratio", "`-O` passes ms"])
    results = []
    for name in names:
        result = measure(arguments.uirc, name, arguments.only, arguments.rounds)
        if result is None:
            print_row([name, "failed", *[None] * 7])
            continue
        results.append(result)
        figures = [column.get(key) for key in VARIANTS for column in (result.ms, result.ratios)]
        print_row([name, result.ms["peer"], *figures, result.passes_ms])
    means = geometric_means(results, arguments.only)
    if means:
        count = sum(result.name in WORKLOADS for result in results)
        figures = [figure for key in VARIANTS for figure in (None, means.get(key))]
        print_row([f"geometric mean of {count}", None, *figures, None])
    print(f"\n{THREADS} threads. The peer is Halide, and OpenBLAS for {RELAXED}.")

    if arguments.json:
        report = {"threads": THREADS, "geometric_means": means, "workloads": [asdict(r) for r in results]}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")
    if arguments.chart and results:
        rows = {result.name: result.ratios for result in results if result.name in WORKLOADS}
        if means:
            rows["geometric mean"] = means
        rows |= {result.name: result.ratios for result in results if result.name not in WORKLOADS}
        title = f"Time over Halide's (OpenBLAS's for {RELAXED}), {THREADS} threads. Shorter is faster."
        arguments.chart.write_text(bar_chart(title, rows, CHARTED))
    if len(results) < len(names):
        sys.exit(1)


if __name__ == "__main__":
    main()
