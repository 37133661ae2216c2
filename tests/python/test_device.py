"""Calls on arrays that are on a GPU. The mock GPU's memory is the host's."""
import ctypes
import os
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import numpy as np
from support import ROOT

import uir

sys.path.insert(0, str(ROOT / "tests/cuda"))
from mock_gpu import MockGpuTest  # noqa: E402

DOUBLE = """%n = size 8 max=1000
%x = param slot=0 dtype=f32 shape=[%n]
%y = param slot=1 dtype=f32 shape=[%n]
%v = load %x
%twice = add %v %v
%done = store %y %twice
"""


def on_gpu(array, **more):
    return SimpleNamespace(__cuda_array_interface__=array.__array_interface__ | more, owner=array)


class Device(MockGpuTest):
    def setUp(self):
        super().setUp()
        ctypes.CDLL(str(self.built / "libcuda.so.1"))
        patch = mock.patch.dict(os.environ, self.env)
        patch.start()
        self.addCleanup(patch.stop)
        self.kernel = uir.parse(DOUBLE, backend="cuda")
        self.x, self.y = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)

    def test_the_arrays_are_used_in_place_on_the_stream(self):
        os.environ["MOCK_STREAM"] = "77"
        of_torch = SimpleNamespace(cuda_stream=77)
        for own, chosen in (({"stream": 77}, None), ({}, 77), ({"stream": 5}, of_torch)):
            self.y[:] = 0
            self.kernel(on_gpu(self.x, **own), y=on_gpu(self.y), stream=chosen)
            np.testing.assert_array_equal(self.y, 2 * self.x)
        with self.assertRaisesRegex(uir.Error, "launching"):
            self.kernel(on_gpu(self.x), on_gpu(self.y))

    def test_what_is_refused(self):
        x, y = on_gpu(self.x), on_gpu(self.y)
        apart = on_gpu(self.x, stream=5), on_gpu(self.y, stream=6)
        for message, arrays in {"that for %y is not": (x, self.y), "none for %y": (x,), "overlap": (x, x),
                                "f64": (on_gpu(self.x.astype(float)), y), "different streams": apart}.items():
            with self.subTest(message), self.assertRaisesRegex(uir.Error, message):
                self.kernel(*arrays)
        with self.assertRaisesRegex(uir.Error, 'backend="cuda"'):
            uir.parse(DOUBLE)(x, y)


if __name__ == "__main__":
    unittest.main()
