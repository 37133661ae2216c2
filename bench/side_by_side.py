"""Times one workload's kernels beside its peer, in this process, and prints the times as JSON.

run.py starts this once a workload, with the environment that sets up the thread pools.
All rivals read the same input buffers and write the same output buffer.
"""
import json
import sys
from pathlib import Path
from typing import Callable, Sequence

from common import BENCH, Uirc, argument_parser, rounds_in_turn, workload_file
from emitted import load_kernel

sys.path.insert(0, str(BENCH / "peers"))
import halide_peers  # noqa: E402
import workloads  # noqa: E402


def passes_ms(uirc: Uirc, program: Path, options: Sequence[str]) -> float:
    return float(uirc.bench(program, *options, "--no-limits", "--time", 0.01)["passes_ms"])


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
    print(json.dumps({"rounds_ms": rounds_in_turn(rivals, arguments.rounds),
                      "passes_ms": auto and passes_ms(arguments.uirc, program, auto)}))


if __name__ == "__main__":
    main()
