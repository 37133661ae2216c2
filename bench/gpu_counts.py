#!/usr/bin/python3
"""Shows what -O's CUDA asks of a GPU, by the simulator's counts at each program's own size.

`moved` is over the bytes of the params, and `conflicts` are for each request to shared memory. A note
tells of large work on few threads.
"""
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from common import EXAMPLES, Uirc, argument_parser, print_header, print_row
from kit_data import zeroed_params

ARCHS = ("sm_80", "sm_90", "sm_100")


def counted(uirc: Uirc, path: Path) -> list[float | None]:
    counts = uirc("run", path, "-O", "--backend", "cuda-sim", "--counts")
    moved = sum(int(last) for last in re.findall(r"(?:loads|stores)(?: +[\d.]+){4} +(\d+)$", counts, re.M))
    shared = [(int(requests), int(conflicts))
              for requests, conflicts in re.findall(r"^  all +\w+ +\d+ +(\d+) +(\d+)", counts, re.M)]
    return [moved / sum(array.nbytes for array in zeroed_params(uirc, path, {}).values()),
            sum(n for _, n in shared) / sum(n for n, _ in shared) if shared else None]


def complaints(uirc: Uirc, path: Path, nvcc: str) -> str:
    """The architectures for which nvcc warns, or spills a register."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for arch in ARCHS:
            uirc("emit", path, "-O", "--target", "cuda", "--arch", arch, "-o", f"{folder}/k.cu")
            done = subprocess.run([nvcc, "-std=c++17", f"-arch={arch}", "-Xptxas", "-v", "-cubin", "k.cu"],
                                  cwd=folder, capture_output=True, text=True)
            if done.returncode or re.search(r"warning|[1-9]\d* bytes spill", done.stderr):
                found.append(arch)
    return " ".join(found) or "none"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="the examples by default")
    parser.add_argument("--most", type=float, default=5e8, metavar="N",
                        help="do not simulate a program of more operations; 5e8 by default")
    parser.add_argument("--nvcc", metavar="PATH", help="also compile each for " + ", ".join(ARCHS))
    options = parser.parse_args()
    print_header(["program", "emit s", "kernels", "moved", "conflicts", "nvcc's complaints", "notes"])
    for path in options.files or sorted([*EXAMPLES.glob("*.uir"), *EXAMPLES.glob("workloads/*.uir")]):
        start = time.perf_counter()
        emitted = subprocess.run([options.uirc.path, "emit", path, "-O", "--target", "cuda"],
                                 capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - start
        stages = json.loads(options.uirc("explain", path, "--json"))["stages"]
        is_small = sum(stage["operations"] for stage in stages) <= options.most
        print_row([path.stem, seconds, emitted.stdout.count("static __global__"),
                   *(counted(options.uirc, path) if is_small else [None, None]),
                   options.nvcc and complaints(options.uirc, path, options.nvcc),
                   "; ".join(re.findall(r"^note: (.*)", emitted.stderr, re.M))])


if __name__ == "__main__":
    main()
