#!/usr/bin/python3
"""Times examples/layouts under -O beside Taichi and ONNX Runtime, with the same threads.

The two sides take turns, each figure is the median of the rounds, and a peer's result must agree with uirc's.
./dev bench-layouts installs the peers.
"""
import ctypes
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

from common import BENCH, EXAMPLES, argument_parser, chosen, print_header, print_row

sys.path.insert(0, str(BENCH / "peers"))
import layout_peers  # noqa: E402

Timer = Callable[[], float]
Array = np.ndarray[Any, Any]
LEAF = 16


def discs(leaves: int) -> Array:
    """The origins of that many leaves, which fill five discs in a square of 4096, or of 16384 if need be."""
    side = 256 if leaves < 20_000 else 1024
    at = np.indices((side, side)).reshape(2, -1).T
    centres = side * np.array([[0.2, 0.25], [0.25, 0.75], [0.5, 0.5], [0.75, 0.2], [0.8, 0.7]])
    distance = np.min([np.hypot(*(at - centre).T) for centre in centres], axis=0)
    origins: Array = LEAF * at[np.argsort(distance, kind="stable")[:leaves]]
    return origins


def cells_of(origins: Array) -> Array:
    cells: Array = (origins[:, None] + np.indices((LEAF, LEAF)).reshape(2, -1).T).reshape(-1, 2)
    return cells.astype(np.int32)


class Bench:
    def __init__(self, options: Any, folder: Path) -> None:
        self.uirc, self.rounds, self.seconds = options.uirc, options.rounds, options.time
        self.folder, self.random = folder, np.random.default_rng(0)

    def saved(self, **arrays: Any) -> list[str]:
        path = self.folder / f"{len(list(self.folder.iterdir()))}.npz"
        np.savez(path, **arrays)
        return ["--in", str(path)]

    def ours(self, program: Path, *flags: str) -> Timer:
        return lambda: float(
            self.uirc.bench(program, "-O", "--no-limits", "--time", self.seconds, *flags)["median_ms"])

    def result(self, program: Path, name: str, *flags: str) -> Array:
        """It saves every other result too, so that none is printed."""
        prefix = "table:" if name == "next" and program.stem == "heat" else ""
        others = ["--out", f"grid=table:{self.folder}/grid.npy"] if program.stem == "particles" else []
        self.uirc("run", program, "-O", "--out", f"{name}={prefix}{self.folder}/out.npy", *others, *flags)
        loaded: Array = np.load(self.folder / "out.npy")
        return loaded

    def theirs(self, call: Callable[[], object]) -> Timer:
        def milliseconds() -> float:
            times: list[float] = []
            end = time.perf_counter() + self.seconds
            while len(times) < 3 or time.perf_counter() < end:
                start = time.perf_counter()
                call()
                times.append(time.perf_counter() - start)
            time.sleep(0.2)  # for its threads to stop spinning
            return 1000 * statistics.median(times)
        return milliseconds

    def compare(self, title: str, first: Timer, second: Timer) -> None:
        pairs = [(first(), second()) for _ in range(self.rounds)]
        print_row([title, *map(statistics.median, zip(*pairs)), statistics.median(a / b for a, b in pairs)])

    def heat(self) -> None:
        program = EXAMPLES / "layouts/heat.uir"
        cells, more = cells_of(discs(4096)), cells_of(discs(40_960))
        values = self.random.random(len(cells), np.float32)
        inputs = self.saved(now=np.column_stack([cells, values]))
        step, read = layout_peers.heat(cells, values)
        table = self.result(program, "next", *inputs)
        np.testing.assert_allclose(read(table[:, :2].astype(np.int32)), table[:, 2], rtol=1e-5)
        usual = self.ours(program, *inputs)
        self.compare("heat, over Taichi", usual, self.theirs(step))
        self.compare("heat, ten times the cells over one",
                     self.ours(program, *self.saved(now=np.column_stack([more, np.ones(len(more))]))), usual)
        self.compare("heat, 256 times the domain over one", usual,
                     self.ours(program, "-D", "n=4096", *inputs))
        used, leaves = self.megabytes(program, cells, values), values.nbytes / 1e6
        print_row(["heat, MB in use over MB of leaves", used, leaves, used / leaves])

    def megabytes(self, program: Path, cells: Array, values: Array) -> float:
        """What malloc has given out for a handle, with its overhead."""
        class Heap(ctypes.Structure):
            _fields_ = [("sizes", ctypes.c_size_t * 10)]
        (self.folder / "heat.c").write_text(self.uirc("emit", program))
        subprocess.run(["cc", "-shared", "-fPIC", "heat.c", "-o", "heat.so"], cwd=self.folder, check=True)
        library, libc = ctypes.CDLL(str(self.folder / "heat.so")), ctypes.CDLL(None)
        library.kernel_now_make.restype, libc.mallinfo2.restype = ctypes.c_void_p, Heap
        before = libc.mallinfo2().sizes
        handle = ctypes.c_void_p(library.kernel_now_make())
        library.kernel_now_fill(handle, ctypes.c_int64(len(cells)), cells.ctypes, values.ctypes)
        after = libc.mallinfo2().sizes
        library.kernel_now_free(handle)
        mapped, taken = 4, 7
        return float(after[mapped] + after[taken] - before[mapped] - before[taken]) / 1e6

    def particles(self) -> None:
        program = EXAMPLES / "layouts/particles.uir"
        cells = cells_of(discs(4096))[:1_000_000] + 30_000
        in_order = np.arange(len(cells))
        for order, rows in (("by leaf", in_order), ("shuffled", self.random.permutation(in_order))):
            positions = (cells + self.random.random(cells.shape)).astype(np.float32)[rows]
            inputs = self.saved(positions=positions)
            step, read = layout_peers.particles(positions)
            np.testing.assert_allclose(read(), self.result(program, "density", *inputs), rtol=1e-4)
            self.compare(f"particles {order}, over Taichi", self.ours(program, *inputs), self.theirs(step))

    def life(self) -> None:
        program, by_bytes = EXAMPLES / "layouts/life.uir", self.folder / "bytes.uir"
        by_bytes.write_text(program.read_text().replace("u32", "u8").replace("size 128", "size 4096")
                            .replace("unpack %now bits=1 dtype=u8", "reshape %now like=%now")
                            .replace("unpack %next bits=1 dtype=bool", "cast %lives dtype=u8")
                            .replace("%result %lives", "%next %result"))
        cells = self.random.integers(0, 2, (4096, 4096), np.uint8)
        cells[:32] = cells[-32:] = cells[:, :32] = cells[:, -32:] = 0  # Taichi has no edge
        inputs = self.saved(now=np.packbits(cells, axis=1, bitorder="little").view(np.uint32))
        got = np.unpackbits(self.result(program, "next", *inputs).view(np.uint8), axis=1, bitorder="little")
        step, read, copy = layout_peers.life(cells)
        np.testing.assert_array_equal(read(), got)
        np.testing.assert_array_equal(self.result(by_bytes, "next", *self.saved(now=cells)), got)
        self.compare("Life, over Taichi", self.ours(program, *inputs), self.theirs(step))
        self.compare("Life, over Taichi's copy by words", self.ours(program, *inputs), self.theirs(copy))
        self.compare("Life, a byte a cell over a bit", self.ours(by_bytes, *self.saved(now=cells)),
                     self.ours(program, *inputs))

    def matvec4(self) -> None:
        program = EXAMPLES / "layouts/matvec4.uir"
        codes = self.random.integers(0, 16, (4096, 4096), np.uint8)  # by output, and then input
        scales, x = self.random.random((4096, 128), np.float32), self.random.random(4096, np.float32)
        pairs = codes[:, ::2] | codes[:, 1::2] << 4
        inputs = self.saved(x=x, packed=pairs.view(np.uint32).T.reshape(128, 4, 4096, 1), scales=scales.T)
        product = layout_peers.matvec4(pairs, scales, x)
        np.testing.assert_allclose(product(), self.result(program, "y", *inputs), atol=0.05)
        self.compare("4-bit product, over ONNX Runtime", self.ours(program, *inputs), self.theirs(product))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", help="examples; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--time", type=float, default=0.3, help="seconds for each measurement")
    options = parser.parse_args()
    print_header(["comparison", "first, ms", "second, ms", "ratio"])
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen(options.names, ("heat", "particles", "life", "matvec4")):
            getattr(Bench(options, Path(folder)), name)()


if __name__ == "__main__":
    main()
