"""What the benchmark scripts share: calling uirc, and printing Markdown tables."""
import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
EXAMPLES = ROOT / "examples"
WORKLOADS = ("conv1d", "conv2d", "blur3", "box7", "histeq", "harris", "bilateral5",
             "bilateral_grid", "laplacian3", "mean_mid", "matmul", "fused_rgb")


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
