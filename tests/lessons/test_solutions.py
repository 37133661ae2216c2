"""Checks solutions against their statements, each of which is said again here in numpy.

Usage: test_solutions.py PATH_TO_UIRC

The grader takes an exercise's solution for the truth, so it cannot notice a wrong one.
"""
import re
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from pages import ROOT, UIRC  # noqa: E402


def convolved(x, k):
    return np.tensordot(windows(x, k.shape), k, k.ndim)


def halved(a):
    return windows(a, (2, 2))[::2, ::2].sum((2, 3)) // 4


def doubled(a):
    return a.repeat(2, 0).repeat(2, 1)


def harris(a):
    dx, dy = a[1:-1, 2:] - a[1:-1, :-2], a[2:, 1:-1] - a[:-2, 1:-1]
    xx, yy, xy = (windows(product, (3, 3)).sum((2, 3)) for product in (dx * dx, dy * dy, dx * dy))
    return xx * yy - xy * xy - (xx + yy) ** 2 // 16


def bilateral(a):
    near = windows(np.pad(a, 1, "edge"), 3)
    return np.average(near, 1, np.exp((near - a[:, None]) ** 2 / -32) * [1, 2, 1])


def splatted(a):
    grids = np.zeros((2, 4, 2, 3))
    for (y, x), value in np.ndenumerate(a):
        grids[:, value // 64, y // 2, x // 2] += value, 1
    return tuple(grids)


# From an exercise's inputs, in the order of their slots, to its outputs.
STATEMENTS = {
    "acc-dot": np.dot,
    "acc-row-max": lambda x: x.max(1),
    "bench-median-c": lambda times: (times.min(), np.median(times)),
    "bench-same-work": lambda x: windows(x, 3).sum(1),
    "bilateral-row": bilateral,
    "blur-separate": lambda a: windows(a, (5, 5)).sum((2, 3)),
    "contributors-mend": lambda x: x - x.min(0),
    "conv1d-strided": lambda x, w: convolved(np.pad(x, 1), w)[::2],
    "conv1d-windowed": lambda x, w: convolved(np.pad(x, (4, 0)), w),
    "conv2d-c": convolved,
    "conv2d-same": lambda x, k: convolved(np.pad(x, [(1, 1), (2, 2)], "edge"), k),
    "conv2d-windows": lambda x: windows(x, (2, 3)).reshape(12, 6),
    "grid-splat": splatted,
    "harris-mend": harris,
    "histogram-c": lambda x: np.bincount(x // 16, minlength=16),
    "histogram-equalize": lambda a: (a.ravel() <= a[..., None]).sum(2) * 255 // 24,
    "loop-reverse": np.flip,
    "loop-two-stores": lambda x: (x.min(1), x.max(1)),
    "matmul-c": np.matmul,
    "matmul-one-store": np.matmul,
    "matvec": np.matmul,
    "max-pool": lambda x: [[x[r:r + 2, c:c + 2].max() for c in (0, 2, 4, 6)] for r in (0, 2, 4)],
    "mean-middle": lambda x: np.trunc(x.mean(1)),
    "mean-middle-c": lambda x: np.trunc(x.mean(1)),
    "palette": lambda codes, palette: palette[np.minimum(codes, 4)],
    "planes-from-pixels": lambda x: [x[..., 2], x[..., 1], x[..., 0]],
    "pyramid-down": lambda a: (halved(a), halved(halved(a))),
    "pyramid-rebuild": lambda top, broad, fine: doubled(doubled(top) + broad) + fine,
    "qmean-once": lambda q: np.floor(q.mean((1, 2)) + 0.5),
    "quantize": lambda x: np.clip(np.rint(x / 2) + 101, 0, 255),
    "rotate-picture": np.rot90,
    "scan-moving-sum": lambda x: windows(x, 16).sum(1),
}


def uirc(*words):
    return subprocess.check_output([UIRC, *words], text=True)


class Solutions(unittest.TestCase):
    def check(self, folder, statement, scratch):
        manifest = tomllib.loads((folder / "exercise.toml").read_text())
        program = folder / ("reference.uir" if manifest["language"] == "c" else "solution.uir")
        params = re.findall(r"%(\w+) = param .*view of (\w+)(?: \[([\d, ]+)\])?",
                            uirc("check", program, "--intervals"))
        numbers = np.random.default_rng(0)
        for _ in range(3):
            inputs, flags = [], []
            for name, dtype, extents in params:
                path = scratch / f"{name}.npy"
                if name in manifest["outputs"]:
                    flags += ["--out", f"{name}={path}"]
                    continue
                bounds = manifest.get("values", {}).get(name, (0, 255) if dtype == "u8" else (-128, 127))
                shape = [int(extent) for extent in re.findall(r"\d+", extents)]
                values = numbers.integers(*bounds, shape, endpoint=True)
                # Small multiples of 3/8 add and multiply exactly, so the order of a sum does not matter.
                inputs.append(values * 0.375 if dtype == "f32" else values)
                np.save(path, inputs[-1].astype(f"{dtype[0]}{int(dtype[1:]) // 8}"))
                flags += ["--in", f"{name}={path}"]
            uirc("run", program, *flags)
            expected = statement(*inputs)
            for name, values in zip(manifest["outputs"], expected if type(expected) is tuple else [expected],
                                    strict=True):
                result = np.load(scratch / f"{name}.npy")
                self.assertEqual(result.shape, np.shape(values))
                np.testing.assert_allclose(result, values, rtol=1e-6 if statement is bilateral else 0)

    def test_each_solution_does_what_its_statement_says(self):
        for name, statement in STATEMENTS.items():
            with self.subTest(exercise=name), tempfile.TemporaryDirectory() as scratch:
                self.check(ROOT / "exercises" / name, statement, Path(scratch))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
