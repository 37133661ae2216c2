"""Times the programs in bench/programs beside the fastest of PyTorch, JAX, ONNX Runtime and OpenCV.

All run on two threads. Every result is checked first, and the rivals then take turns. A ratio is uirc's time
over the fastest peer's. In a mean, one under 0.5 counts as 0.5.
"""
import argparse
import ctypes
import os
import sys
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from common import chosen, geometric_mean, print_header, print_row, taking_turns
from run import pools

# The libraries size their pools as they load, and JAX has a thread for each CPU that it may use.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
os.environ.update(pools(2), JAX_PLATFORMS="cpu")

import numpy as np  # noqa: E402

from programs import aside, images, layers, numerics  # noqa: E402
from programs.program import Call, Program  # noqa: E402

SETS = {"tuned": layers.PROGRAMS + images.PROGRAMS + numerics.PROGRAMS, "aside": aside.PROGRAMS}
PROGRAMS = {make.__name__: make for programs in SETS.values() for make in programs}
Row = Mapping[str, Any]


def keep_freed_memory() -> None:
    """Otherwise malloc hands large arrays back to Linux, and a rival's time is mostly that of page faults."""
    trim_threshold, mmap_threshold = -1, -3  # from malloc.h
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def agrees(got: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, tuple):
        return all(agrees(*pair, tolerance) for pair in zip(got, wanted, strict=True))
    got, wanted = np.asarray(got), np.asarray(wanted)
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    room = tolerance * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
    return bool(np.allclose(got, wanted, rtol=0, atol=room))


def checked(name: str, program: Program, rivals: Mapping[str, Call]) -> Mapping[str, Call]:
    """Ends the script unless each rival gives the result of the program's first peer."""
    peer, run = next(iter(program.peers().items()))
    wanted = run()
    for rival, run in rivals.items():
        if not agrees(run(), wanted, program.tolerance):
            sys.exit(f"{name}: {rival} disagrees with {peer}")
    return rivals


def beside_the_peers(name: str, rounds: int) -> Row:
    program = PROGRAMS[name]()
    peers = program.peers()
    ours = {"exact": program.compiled(), "relaxed": program.compiled(relaxed_math=True)}
    ms = taking_turns(checked(name, program, peers | ours), rounds)
    best = min(peers, key=ms.__getitem__)
    return {"best peer": best, "peer ms": ms[best],
            "exact ms": ms["exact"], "exact ratio": ms["exact"] / ms[best],
            "relaxed ms": ms["relaxed"], "relaxed ratio": ms["relaxed"] / ms[best]}


def under_each_compiler(name: str, rounds: int) -> Row:
    program = PROGRAMS[name]()
    rivals: dict[str, Call] = {}
    for rival, compiler in (("Clang", "clang"), ("gcc", "gcc"), ("plain C", "clang")):
        os.environ["CC"] = compiler  # for the first call, which the check makes
        rivals |= checked(name, program, {rival: program.compiled(optimize=rival != "plain C")})
    ms = taking_turns(rivals, rounds)
    return {"Clang ms": ms["Clang"], "gcc ms": ms["gcc"], "gcc / Clang ratio": ms["gcc"] / ms["Clang"],
            "plain C ms": ms["plain C"], "`-O` / plain ratio": ms["Clang"] / ms["plain C"]}


def print_table(title: str, names: Sequence[str], measure: Callable[[str], Row]) -> None:
    rows = []
    for name in names:
        rows.append(measure(name))
        if len(rows) == 1:
            print_header([title, *rows[0]])
        print_row([name, *rows[-1].values()])
    summaries: dict[str, Callable[[list[float]], float]] = {"geometric mean": geometric_mean, "worst": max}
    for label, summary in summaries.items():
        figures = [summary([row[key] for row in rows]) if "ratio" in key else None for key in rows[0]]
        print_row([label, *figures])
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default: " + " ".join(PROGRAMS))
    parser.add_argument("--set", choices=SETS, help="both by default")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="5 by default")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--compilers", action="store_true",
                         help="compare gcc with Clang, and -O with the plain C, instead")
    instead.add_argument("--write", type=Path, metavar="DIR", help="only write each program as DIR/NAME.uir")
    options = parser.parse_intermixed_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    sets = {title: [make.__name__ for make in SETS[title]] for title in SETS if options.set in (None, title)}
    wanted = chosen(options.names, [name for names in sets.values() for name in names])
    keep_freed_memory()
    measure = under_each_compiler if options.compilers else beside_the_peers
    for title, names in sets.items():
        names = [name for name in names if name in wanted]
        if options.write:
            options.write.mkdir(parents=True, exist_ok=True)
            for name in names:
                (options.write / f"{name}.uir").write_text(PROGRAMS[name]().text())
        elif names:
            print_table(title, names, lambda name: measure(name, options.rounds))


if __name__ == "__main__":
    main()
