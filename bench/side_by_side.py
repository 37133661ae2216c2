"""Times one workload's kernels beside its peer, in this process, and prints the times as JSON.

run.py starts this once a workload, with the environment that sets up the thread pools.
All rivals read the same input buffers and write the same output buffer.
"""
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Callable, Sequence

from common import BENCH, Uirc, argument_parser, workload_file
from kernels import load_kernel

sys.path.insert(0, str(BENCH / "peers"))
import halide_peers  # noqa: E402
import workloads  # noqa: E402

BATCH_MS = 100
PAUSE_S = 0.03  # longer than any pool spins before it sleeps: see POOLS in run.py


def passes_ms(uirc: Uirc, program: Path, options: Sequence[str]) -> float:
    return float(uirc.bench(program, *options, "--no-limits", "--time", 0.01)["passes_ms"])


def alternate(rivals: dict[str, Callable[[], None]], rounds: int) -> dict[str, list[float]]:
    """Each rival's median in each round. The order rotates, so that none always follows the same one."""
    repeats = {name: max(5, int(BATCH_MS / min(halide_peers.samples_ms(run, 2, 1))))
               for name, run in rivals.items()}
    medians: dict[str, list[float]] = {name: [] for name in rivals}
    order = list(rivals)
    for _ in range(rounds):
        for name in order:
            time.sleep(PAUSE_S)
            samples = halide_peers.samples_ms(rivals[name], repeats[name], warmup=2 + repeats[name] // 5)
            medians[name].append(statistics.median(samples))
        order.append(order.pop(0))
    return medians


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("program", help="such as blur3 or loops/conv1d")
    parser.add_argument("peer", help="a workload's name, or matmul_openblas")
    parser.add_argument("variants", type=json.loads, help='uirc\'s options by name: {"auto": ["-O"]}')
    parser.add_argument("rounds", type=int)
    arguments = parser.parse_args()

    program = workload_file(arguments.program)
    inputs, want = halide_peers.case(program.stem)
    peer = halide_peers.checked_peer(arguments.peer)
    rivals: dict[str, Callable[[], None]] = {"peer": peer}
    for name, options in arguments.variants.items():
        rivals[name] = load_kernel(arguments.uirc, program, options, [*inputs, peer.output])
        peer.output.view("u1").fill(0xff)
        rivals[name]()
        if not workloads.agrees(program.stem, peer.output, want):
            sys.exit(f"{arguments.program} with {' '.join(options)} disagrees with the numpy reference")
    auto = arguments.variants.get("auto")
    print(json.dumps({"rounds_ms": alternate(rivals, arguments.rounds),
                      "passes_ms": auto and passes_ms(arguments.uirc, program, auto)}))


if __name__ == "__main__":
    main()
