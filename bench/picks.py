#!/usr/bin/python3
"""Checks -O's model: how much slower is its pick than the fastest candidate that `uirc tune` finds?

tune times the model's runners-up first, and then their neighbours.
"""
import re

from common import WORKLOADS, argument_parser, chosen, geometric_mean, print_header, print_row, workload_file


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default: " + " ".join(WORKLOADS))
    parser.add_argument("--budget", type=float, default=20, metavar="SECONDS", help="each; 20 by default")
    options = parser.parse_args()
    names = chosen(options.names, WORKLOADS)
    print_header(["workload", "`-O` ms", "fastest ms", "ratio"])
    ratios = []
    for name in names:
        schedule = options.uirc("tune", workload_file(name), "-O", "--budget", options.budget)
        times = re.search(r"# time: (\S+) ms, against (\S+) ms", schedule)
        if not times:
            print_row([name, None, None, "the budget is too short"])
            continue
        fastest, picked = map(float, times.groups())
        ratios.append(picked / fastest)
        print_row([name, picked, fastest, ratios[-1]])
    print_row(["geometric mean", None, None, geometric_mean(ratios) if ratios else None])


if __name__ == "__main__":
    main()
