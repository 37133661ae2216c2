#!/usr/bin/python3
"""Shows how -O's time per element changes at awkward sizes and at ten times the elements.

Each figure is over the time per element at the default size, taken in the same round, as the
median of all rounds. An element is a point of the largest array, or a multiply-add for matmul.
The inputs are those of peers/workloads.py. At ten times the size histeq's counts wrap, which
changes its values but not its work.
"""
import math
import statistics
import sys
import tempfile

import numpy as np

from common import (BENCH, WORKLOADS, Uirc, argument_parser, chosen, default_sizes, print_header, print_row,
                    workload_file)

sys.path.insert(0, str(BENCH / "peers"))
import workloads  # noqa: E402

Sizes = dict[str, int]


def awkward(name: str, sizes: Sizes) -> Sizes:
    """A little smaller, and odd; or, for laplacian3, odd multiples of 4."""
    unit = 4 if name == "laplacian3" else 1
    return {key: unit * ((n // unit - 3 - 2 * k) | 1) for k, (key, n) in enumerate(sizes.items())}


def scaled(sizes: Sizes, elements: float) -> Sizes:
    """With so many times the elements, in the same proportions, in multiples of 16."""
    factor = elements ** (1 / len(sizes))
    return {key: 16 * round(n * factor / 16) for key, n in sizes.items()}


def save_inputs(name: str, sizes: Sizes, prefix: str) -> list[str]:
    """Returns the options that give them to uirc. Their shapes set the sizes."""
    options = []
    for slot, array in enumerate(workloads.WORKLOADS[name][0](**sizes)):
        np.save(f"{prefix}{slot}.npy", array)
        options += ["--in", f"{slot}={prefix}{slot}.npy"]
    return options


def measure(uirc: Uirc, name: str, rounds: int, seconds: float) -> list[object]:
    program = workload_file(name)
    default = {key: n for key, n in default_sizes(program).items() if key != "taps"}
    cases = [default, awkward(name, default), scaled(default, 10)]
    with tempfile.TemporaryDirectory() as folder:
        inputs = [save_inputs(name, sizes, f"{folder}/{k}-") for k, sizes in enumerate(cases)]
        times = [[uirc.bench(program, "-O", "--no-limits", "--time", seconds, *options)["median_ms"]
                  for options in inputs] for _ in range(rounds)]
    row: list[object] = [name, statistics.median(ms[0] for ms in times)]
    for k in (1, 2):
        growth = math.prod(cases[k].values()) / math.prod(default.values())
        slowdown = statistics.median(ms[k] / ms[0] for ms in times)
        row += [" x ".join(map(str, cases[k].values())), slowdown / growth]
    return row


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all twelve workloads by default")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="3 by default")
    parser.add_argument("--time", type=float, default=0.2, metavar="SECONDS", help="of each; 0.2 by default")
    arguments = parser.parse_intermixed_args()
    names = chosen(arguments.names, WORKLOADS)
    print_header(["workload", "default ms", "awkward size", "ratio", "tenfold size", "ratio"])
    for name in names:
        print_row(measure(arguments.uirc, name, arguments.rounds, arguments.time))


if __name__ == "__main__":
    main()
