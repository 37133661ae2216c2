#!/usr/bin/python3
"""Shows two steps of running a language model under -O.

A matrix-vector product of 4096 by 4096 is timed with f32 weights and with halves, in turns. One query
attends to a cache of keys and values, whose length is free.
"""
import statistics
import tempfile
from pathlib import Path

import numpy as np

from common import Uirc, argument_parser, print_header, print_row

PRODUCT = """use std
%w = param slot=0 dtype={dtype} shape=[4096, 4096]
%x = param slot=1 dtype=f32 shape=[4096]
%y = param slot=2 dtype=f32 shape=[4096]
%weights = load %w
%input = load %x
%product = call linear %input %weights
%done = store %y %product
"""
ATTENTION = """use std
%n = size 1024 max=32768
%q = param slot=0 dtype=f32 shape=[8, 1, 64]
%k = param slot=1 dtype=f32 shape=[8, %n, 64] strided=[0]
%v = param slot=2 dtype=f32 shape=[8, %n, 64] strided=[0]
%out = param slot=3 dtype=f32 shape=[8, 1, 64]
%query = load %q
%keys = load %k
%values = load %v
%attended = call attention %query %keys %values causal=true
%done = store %out %attended
"""


def milliseconds(uirc: Uirc, seconds: float, folder: Path, text: str, *options: object) -> float:
    (folder / "program.uir").write_text(text)
    report = uirc.bench(folder / "program.uir", "-O", "--no-limits", "--time", seconds, *options)
    return float(report["median_ms"])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="5 by default")
    parser.add_argument("--time", type=float, default=0.2, help="seconds for each measurement")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dtypes = ["f32", "f16", "bf16"]
        rounds = [[milliseconds(options.uirc, options.time, folder, PRODUCT.format(dtype=dtype))
                   for dtype in dtypes] for _ in range(options.rounds)]
        print_header(["weights", "ms", "over f32"])
        for k, dtype in enumerate(dtypes):
            print_row([dtype, statistics.median(ms[k] for ms in rounds),
                       statistics.median(ms[k] / ms[0] for ms in rounds)])
        print()
        print_header(["length of the cache", "ms", "ns for each key"])
        for length in (128, 512, 2048, 8192):
            np.save(folder / "k.npy", np.random.default_rng(0).random((8, length, 64), np.float32))
            time = milliseconds(options.uirc, options.time, folder, ATTENTION,
                                "--in", f"k={folder}/k.npy")
            print_row([length, time, 1e6 * time / length])


if __name__ == "__main__":
    main()
