"""The programs of examples/workloads agree with numpy, and give the oracle's bits in C and in CUDA."""
import sys

import numpy as np

from harness import EXAMPLES, ROOT, UircTest, main

sys.path.insert(0, str(ROOT / "bench" / "peers"))
import workloads  # noqa: E402

IMAGE = [dict(h=1, w=1), dict(h=1, w=7), dict(h=11, w=2), dict(h=37, w=83)]
SIGNAL = [dict(n=1, taps=1), dict(n=1), dict(n=13, taps=3), dict(n=1031)]
FILTERED = [dict(h=1, w=1, taps=1), dict(h=1, w=1), dict(h=11, w=2, taps=3), dict(h=37, w=83)]

# From the smallest sizes that each program allows, to a modest one with whole vectors and a tail.
SIZES = {
    "conv1d": SIGNAL,
    "conv2d": FILTERED,
    "blur3": IMAGE,
    "box7": IMAGE,
    "histeq": IMAGE,
    "harris": [dict(h=5, w=5), dict(h=5, w=11), dict(h=13, w=6), dict(h=37, w=83)],
    "bilateral5": IMAGE,
    "bilateral_grid": IMAGE,
    "laplacian3": [dict(h=4, w=4), dict(h=4, w=12), dict(h=20, w=8), dict(h=36, w=84)],
    "mean_mid": [dict(outer=1, mid=1, inner=1), dict(outer=3, mid=7, inner=1),
                 dict(outer=5, mid=11, inner=83)],
    "matmul": [dict(m=1, k=1, n=1), dict(m=3, k=7, n=1), dict(m=37, k=19, n=83)],
    "fused_rgb": IMAGE,
    "qmean": [{}],
    "loops/conv1d": SIGNAL,
    "loops/conv2d": FILTERED,
    "loops/blur_ring": IMAGE,
    "loops/fused_tile": IMAGE,
    "loops/histogram_scan": IMAGE,
}

# A GPU's tiles are larger than those sizes. These have whole tiles and partial ones, and aligned rows or not.
TILED = [dict(h=70, w=264), dict(h=67, w=261)]
SEVERAL_TILES = {"blur3": TILED, "harris": TILED, "fused_rgb": TILED, "histeq": TILED[1:], "box7": TILED[1:],
                 "conv1d": [dict(n=9001)], "matmul": [dict(m=131, k=37, n=140)]}


def qmean_inputs():
    q = np.random.default_rng(0).integers(-128, 128, (3, 5, 7), np.int8)
    return q, np.int8(-7), np.int32(1717986918), np.uint8(27), np.int16(300)


def qmean(q, zero_in, multiplier, shift, zero_out):
    total = (q.astype(np.int64) - int(zero_in)).sum(axis=1)
    rounded = (total * int(multiplier) + 2 ** (int(shift) - 1)) >> int(shift)
    return np.clip(rounded + int(zero_out), -32768, 32767).astype(np.int16)


def histogram_scan(a):
    return np.cumsum(np.bincount(a.ravel(), minlength=256)).astype(np.int32)


# name -> (input maker, reference)
REFERENCES = workloads.WORKLOADS | {
    "qmean": (qmean_inputs, qmean),
    "loops/conv1d": workloads.WORKLOADS["conv1d"],
    "loops/conv2d": workloads.WORKLOADS["conv2d"],
    "loops/blur_ring": workloads.WORKLOADS["blur3"],
    "loops/fused_tile": workloads.WORKLOADS["fused_rgb"],
    "loops/histogram_scan": (workloads.histeq_inputs, histogram_scan),
}


class Workloads(UircTest):
    def check(self, name, sizes, *options):
        """--check compares with the oracle bit for bit, and the result is then compared with numpy's."""
        with self.subTest(name, **sizes):
            make, reference = REFERENCES[name]
            inputs = make(**sizes)
            got = self.run_program(f"workloads/{name}", inputs, "--check", *options)
            self.assertTrue(workloads.agrees(reference.__name__, got, reference(*inputs)))

    def test_every_program_is_listed(self):
        folder = EXAMPLES / "workloads"
        self.assertCountEqual(folder.rglob("*.uir"), [folder / f"{name}.uir" for name in SIZES])

    def test_plain_c(self):
        for name, cases in SIZES.items():
            for sizes in cases:
                self.check(name, sizes, "--backend", "c")

    def test_optimized(self):
        for name, cases in SIZES.items():
            for sizes in cases:
                self.check(name, sizes, "-O")

    def test_simulated_cuda(self):
        for name, cases in SIZES.items():
            for sizes in cases[-1:]:
                self.check(name, sizes, "--backend", "cuda-sim")

    def test_optimized_simulated_cuda(self):
        for name, cases in SIZES.items():
            for sizes in cases[:1] + SEVERAL_TILES.get(name, cases[1:][-1:]):
                self.check(name, sizes, "--backend", "cuda-sim", "-O")


if __name__ == "__main__":
    main()
