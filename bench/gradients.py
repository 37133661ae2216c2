#!/usr/bin/python3
"""Times gradients beside their forward programs, all under -O --relaxed-math.

The programs take turns, and each keeps its least time. The last column is the time for both gradients,
from one program, divided by the forward time.
"""
import math
import tempfile
from pathlib import Path

from common import EXAMPLES, argument_parser, chosen, print_header, print_row

PROGRAMS = {
    "workloads/conv2d": ("a", "k"),
    "workloads/loops/conv2d": ("a", "k"),
    "workloads/conv1d": ("a", "k"),
    "conv_channels": ("a", "k"),
    "workloads/matmul": ("a", "b"),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROGRAMS))
    parser.add_argument("--rounds", type=int, default=5, help="turns for each program; 5 by default")
    options = parser.parse_args()
    names = chosen(options.names, list(PROGRAMS))

    print_header(["program", "forward ms", "first gradient ms", "second ms", "both ms", "both / forward"])
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            files = [EXAMPLES / f"{name}.uir"]
            for params in (*PROGRAMS[name], ",".join(PROGRAMS[name])):
                files.append(Path(folder, f"{params}.uir"))
                options.uirc("grad", files[0], "--wrt", params, "-o", files[-1])
            least = [math.inf] * len(files)
            for _ in range(options.rounds):
                for k, file in enumerate(files):
                    report = options.uirc.bench(file, "-O", "--relaxed-math", "--no-limits")
                    least[k] = min(least[k], report["min_ms"])
            print_row([name, *least, least[-1] / least[0]])


if __name__ == "__main__":
    main()
