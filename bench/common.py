"""What the benchmark scripts share: calling uirc, and printing Markdown tables."""
import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Sequence

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
EXAMPLES = ROOT / "examples"
WORKLOADS = ("conv1d", "conv2d", "blur3", "box7", "histeq", "harris", "bilateral5",
             "bilateral_grid", "laplacian3", "mean_mid", "matmul", "fused_rgb")
PAUSE_S = 0.03  # longer than any pool spins before it sleeps: see POOLS in run.py


class Uirc:
    """A uirc binary. A command that fails ends the script with uirc's own message."""

    def __init__(self, path: str) -> None:
        found = shutil.which(path)
        if not found:
            sys.exit(f"{path} is not a program: build uirc, and name it with --uirc")
        self.path = found

    def __call__(self, *arguments: object) -> str:
        command = [self.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(command)} gave status {done.returncode}:\n{done.stderr or done.stdout}")
        return done.stdout

    def bench(self, program: Path, *arguments: object) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self("bench", program, "--json", *arguments))
        return report


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--uirc", type=Uirc, default=str(ROOT / "build" / "uirc"), metavar="PATH",
                        help="the binary to measure; build/uirc by default")
    return parser


def chosen(names: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    """The names given on the command line, or all the known ones."""
    for name in names:
        if name not in known:
            sys.exit(f"unknown name {name!r}; choose from: {' '.join(known)}")
    return names or known


def workload_file(name: str) -> Path:
    return EXAMPLES / "workloads" / f"{name}.uir"


def default_sizes(program: Path) -> dict[str, int]:
    return {name: int(n) for name, n in re.findall(r"^%(\w+) = size (\d+)", program.read_text(), re.M)}


def defines(sizes: Mapping[str, int]) -> list[str]:
    return [word for name, n in sizes.items() for word in ("-D", f"{name}={n}")]


def rounds_in_turn(rivals: Mapping[str, Callable[[], object]], rounds: int,
                   batch_s: float = 0.1) -> dict[str, list[float]]:
    """Each rival's median milliseconds in each round. The order rotates, so none always follows another."""
    def samples(run: Callable[[], object], seconds: float, least: int) -> list[float]:
        times: list[float] = []
        while len(times) < least or sum(times) < seconds:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return times

    medians: dict[str, list[float]] = {name: [] for name in rivals}
    order = list(rivals)
    for _ in range(rounds):
        for name in order:
            time.sleep(PAUSE_S)
            samples(rivals[name], batch_s / 5, 2)
            medians[name].append(1000 * statistics.median(samples(rivals[name], batch_s, 5)))
        order.append(order.pop(0))
    return medians


def taking_turns(rivals: Mapping[str, Callable[[], object]], rounds: int,
                 batch_s: float = 0.1) -> dict[str, float]:
    return {name: statistics.median(ms) for name, ms in rounds_in_turn(rivals, rounds, batch_s).items()}


def geometric_mean(ratios: Iterable[float]) -> float:
    """A ratio under 0.5 counts as 0.5, so that one easy win hides no loss."""
    return statistics.geometric_mean(max(ratio, 0.5) for ratio in ratios)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3}f}"
    return "" if value is None else str(value)


def print_row(values: Iterable[object]) -> None:
    print("| " + " | ".join(map(cell, values)) + " |", flush=True)


def print_header(titles: Sequence[str]) -> None:
    """Starts a table whose first column is a name and whose others are figures."""
    print_row(titles)
    print_row(["---"] + ["---:"] * (len(titles) - 1))


def with_free_sizes(name: str) -> str:
    """A workload's text, with every size free but the number of a filter's taps."""
    limits = {"conv1d": "max=67108864", "harris": "min=5 max=16384", "matmul": "max=8192",
              "laplacian3": "min=4 max=16384 multiple=4", "mean_mid": "max=1200"}.get(name, "max=16384")
    text = workload_file(name).read_text()
    return re.sub(r"^%(?!taps)\w+ = size \d+", rf"\g<0> {limits}", text, flags=re.M)
