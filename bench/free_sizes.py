#!/usr/bin/python3
"""Shows what free sizes cost under -O: the time of one function for all sizes, over that of a fixed one.

The sizes are the typical ones, and those with a tenth and with ten times the elements. The free function is
planned for the typical ones alone. The two take turns, and each figure is the median of the rounds' ratios.
"""
import statistics
import tempfile
from pathlib import Path

from common import (WORKLOADS, Uirc, argument_parser, chosen, default_sizes, print_header, print_row,
                    with_free_sizes, workload_file)
from sizes import save_inputs, scaled


def measure(uirc: Uirc, name: str, factors: list[float], rounds: int, seconds: float) -> list[float]:
    fixed = workload_file(name)
    typical = {key: n for key, n in default_sizes(fixed).items() if key != "taps"}
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        free = Path(folder) / "free.uir"
        free.write_text(with_free_sizes(name))
        for factor in factors:
            inputs = save_inputs(name, scaled(typical, factor), f"{folder}/")
            times = [[uirc.bench(program, "-O", "--no-limits", "--time", seconds, *inputs)["median_ms"]
                      for program in (free, fixed)] for _ in range(rounds)]
            ratios.append(statistics.median(ours / theirs for ours, theirs in times))
    return ratios


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--time", type=float, default=0.3, help="seconds for each measurement")
    parser.add_argument("--factors", type=float, nargs="+", default=[1, 0.1, 10], help="of the elements")
    options = parser.parse_args()
    print_header(["workload", *(f"free / fixed, at {factor:g} x" for factor in options.factors)])
    rows = []
    for name in chosen(options.names, WORKLOADS):
        rows.append(measure(options.uirc, name, options.factors, options.rounds, options.time))
        print_row([name, *rows[-1]])
    print_row(["geometric mean", *map(statistics.geometric_mean, zip(*rows))])


if __name__ == "__main__":
    main()
