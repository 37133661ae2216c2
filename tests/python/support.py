"""What the tests of the Python package share. They run in build-python, with BUILD/python on the path."""
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, CommandTest  # noqa: E402, F401


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def assert_same(got, wanted, tolerance=0.0):
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), \
        f"{got.dtype}{got.shape} is not {wanted.dtype}{wanted.shape}"
    if tolerance and wanted.dtype.kind not in "biu":
        got, wanted = got.astype(float), wanted.astype(float)
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance * scale)
    else:
        np.testing.assert_array_equal(got, wanted)
