#!/usr/bin/python3
"""Times gradients beside their forward programs, all under -O --relaxed-math.

The kernels take turns in this process, and each keeps its least time. Elapsed time is of one call. CPU time
is of all threads together, over a batch of calls, and still means something on a busy machine.
"""
import math
import os
import re
import tempfile
import time
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from common import EXAMPLES, Uirc, argument_parser, chosen, default_sizes, print_header, print_row
from emitted import load_kernel

BATCH = 8
PROGRAMS = {
    "workloads/conv2d": ("a", "k"),
    "workloads/loops/conv2d": ("a", "k"),
    "workloads/conv1d": ("a", "k"),
    "conv_channels": ("a", "k"),
    "workloads/matmul": ("a", "b"),
}


def with_random_data(uirc: Uirc, program: Path) -> Callable[[], None]:
    """For programs that declare f32 params in slot order, with sizes or numbers for extents."""
    sizes = default_sizes(program)
    slots = []
    for shape in re.findall(r"= param .*shape=\[(.*?)\]", program.read_text()):
        count = math.prod(sizes.get(extent) or int(extent) for extent in re.findall(r"\w+", shape))
        room = np.random.default_rng(0).random(count + 16, np.float32)
        slots.append(room[-room.ctypes.data % 64 // 4:][:count])  # aligned, as uirc's own buffers are
    return load_kernel(uirc, program, ["-O", "--relaxed-math"], slots)


def least_ms(kernels: Sequence[Callable[[], None]], rounds: int) -> dict[str, list[float]]:
    elapsed, cpu = [math.inf] * len(kernels), [math.inf] * len(kernels)
    for _ in range(rounds):
        for k, kernel in enumerate(kernels):
            batch_start = time.process_time()
            for _ in range(BATCH):
                start = time.perf_counter()
                kernel()
                elapsed[k] = min(elapsed[k], (time.perf_counter() - start) * 1000)
            cpu[k] = min(cpu[k], (time.process_time() - batch_start) * 1000 / BATCH)
    return {"elapsed": elapsed, "CPU": cpu}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROGRAMS))
    parser.add_argument("--rounds", type=int, default=10, help="turns for each kernel; 10 by default")
    options = parser.parse_args()
    names = chosen(options.names, list(PROGRAMS))
    # Pinned threads, which use no CPU time while they wait.
    os.environ.update(OMP_PROC_BIND="true", OMP_WAIT_POLICY="passive", KMP_BLOCKTIME="0")
    cores = os.sched_getaffinity(0)

    print_header(["program", "time", "forward ms", "first gradient", "second", "both", "both / forward"])
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            files = [EXAMPLES / f"{name}.uir"]
            for params in (*PROGRAMS[name], ",".join(PROGRAMS[name])):
                files.append(Path(folder, f"{params}.uir"))
                options.uirc("grad", files[0], "--wrt", params, "-o", files[-1])
            kernels = []
            for file in files:
                os.sched_setaffinity(0, cores)  # or uirc would inherit the pinning, and plan for one core
                kernels.append(with_random_data(options.uirc, file))
            for clock, times in least_ms(kernels, options.rounds).items():
                print_row([name, clock, *times, times[-1] / times[0]])


if __name__ == "__main__":
    main()
