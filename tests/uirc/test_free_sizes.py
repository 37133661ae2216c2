"""Free sizes and strides, from the command line and in the emitted function."""
import ctypes
import unittest
from pathlib import Path

import numpy as np

from harness import UIRC, WORKLOADS, CommandTest

DIFFERENCES = """%h = size 40 min=2 max=500
%w = size 64 min=4 max=600 multiple=4
%rows = sub %h 1
%a = param slot=0 dtype=f32 shape=[%h, %w] strided=[0, 1]
%out = param slot=1 dtype=f32 shape=[%rows, %w] strided=[0]
%x = load %a
%upper = shrink %x 0 0 shape=[%rows, %w]
%lower = shrink %x 1 0 shape=[%rows, %w]
%step = sub %lower %upper
%done = store %out %step
"""
NEGATIVE = """%h = size 1080 max=16384
%w = size 1920 max=16384
%a = param slot=0 dtype=u8 shape=[%h, %w, 3] {strided}
%b = param slot=1 dtype=u8 shape=[%h, %w, 3] {strided}
%x = load %a
%y = sub 255 %x
%done = store %b %y
"""
LOSS = """use std
%n = size 8 max=100
%x = param slot=0 dtype=f64 shape=[%n]
%loss = param slot=1 dtype=f64 shape=[]
%values = load %x
%padded = pad %values before=[1] after=[1] mode=edge
%windows = window %padded shape=[3]
%smooth = reduce %windows op=add axes=[1]
%squares = mul %smooth %smooth
%mean = call mean %squares
%done = store %loss %mean
"""
REGROUPED = """%n = size 8 min=6 max=12 multiple=2
%m = size 1 min=1 max=3
%x = param slot=0 dtype=u8 shape=[%n]
%a = param slot=1 dtype=u8 shape=[8, %n, %m]
%less = sub %n 1
%part = shrink %a 1 0 0 shape=[2, %less, %m]
%block = load %part
%row = load %x
%pairs = mul %less %m
%column = reshape %block shape=[%pairs, 2, 1]
%sum = add %column %row
%first = shrink %a 0 0 0 shape=[%n, %m]
%corner = shrink %block 0 0 0 shape=[]
%overwritten = store %first %corner
%turned = flip %sum axes=[1]
%count = mul %pairs %n
%flat = reshape %turned shape=[%count, 2, 1]
%y = param slot=2 dtype=u8 shape=[%count, 2, 1] strided=[0, 1, 2]
%done = store %y %flat
"""


def image(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


class Commands(CommandTest):
    def setUp(self):
        super().setUp()
        Path("p.uir").write_text(DIFFERENCES)

    def runs_on(self, array, *flags):
        np.save("a.npy", array)
        self.uirc("run", "p.uir", "--in", "a=a.npy", "--out", "out=out.npy", *flags)
        np.testing.assert_array_equal(np.load("out.npy"), np.diff(array, axis=0))

    def test_a_second_size_compiles_nothing(self):
        for flags in (["-O"], ["--backend", "cuda-sim", "-O"]):
            self.runs_on(image(9, 36), *flags)
            kept = sorted(Path("cache").rglob("*"))
            self.assertTrue(kept)
            self.runs_on(image(2, 4), *flags)
            self.runs_on(image(70, 132), *flags)
            self.assertEqual(sorted(Path("cache").rglob("*")), kept)

    def test_a_copy_whose_extent_is_an_intricate_formula(self):
        Path("p.uir").write_text(REGROUPED)
        for n, m in ((6, 1), (12, 3)):
            x, a = ((256 * image(*shape)).astype(np.uint8) for shape in ((n,), (8, n, m)))
            np.savez("in.npz", x=x, a=a)
            self.uirc("run", "p.uir", "--in", "in.npz", "--out", "y=y.npy", "--backend", "cuda-sim", "-O")
            sums = a[1:3, :-1].reshape(-1, 2, 1) + x
            np.testing.assert_array_equal(np.load("y.npy"), sums[:, ::-1].reshape(-1, 2, 1))

    def test_a_size_outside_its_range(self):
        for shape, cause in [((1, 8), "from 2 to 500"), ((3, 6), "a multiple of 4"), ((3, 604), "to 600")]:
            np.save("a.npy", image(*shape))
            self.refused(["run", "p.uir", "--in", "a=a.npy"], "--in a=a.npy", cause)
        self.refused(["emit", "p.uir", "-D", "h=501"], "from 2 to 500")

    def test_a_define_fixes_a_size(self):
        self.assertIn("int32_t h, int32_t w, int64_t b0_stride0, int64_t b0_stride1, int64_t b1_stride0)",
                      self.uirc("emit", "p.uir"))
        self.assertRegex(self.uirc("emit", "p.uir", "-D", "h=7"), r"b1, int32_t w, int64_t b0_stride0")

    def test_an_error_names_a_size_at_which_it_happens(self):
        Path("p.uir").write_text("%n = size 8 max=100\n%a = param slot=0 dtype=i32 shape=[%n]\n"
                                 "%sixth = shrink %a 5 shape=[]\n%done = store %sixth 0\n")
        self.assertIn("this happens when %n = 1", self.call(UIRC, "check", "p.uir", status=1).stderr)

    def test_a_gradient_and_its_loss_at_any_size(self):
        Path("loss.uir").write_text(LOSS)
        Path("step.uir").write_text(self.uirc("grad", "loss.uir", "--wrt", "x", "--with-results"))
        for n in (1, 2, 37):
            x = np.arange(n) ** 2.0
            smoothing = np.stack([np.convolve(np.pad(row, 1, "edge"), [1] * 3, "valid") for row in np.eye(n)])
            np.save("x.npy", x)
            for flags in ([], ["-O"]):
                self.uirc("run", "step.uir", "--in", "x=x.npy", "--in", "d_loss=1", "--out", "loss=loss.npy",
                          "--out", "d_x=slope.npy", *flags)
                np.testing.assert_allclose(np.load("loss.npy"), np.mean((x @ smoothing) ** 2), 1e-13)
                np.testing.assert_allclose(np.load("slope.npy"), 2 / n * smoothing @ (x @ smoothing), 1e-13)

    def test_an_image_filter_keeps_its_threads_and_lanes(self):
        for strided in ("", "strided=[0]"):
            Path("p.uir").write_text(NEGATIVE.format(strided=strided))
            for target, kinds in [("c", ["parallel", "vector"]), ("cuda", ["block", "thread"])]:
                done = self.call(UIRC, "lower", "p.uir", "-O", "--cpu", "avx2", "--target", target)
                self.assertEqual(done.stderr, "")
                for kind in kinds:
                    self.assertIn(f"kind={kind}", done.stdout)

    def test_a_tile_computes_no_more_than_its_halo(self):
        text = (WORKLOADS / "conv1d.uir").read_text()
        Path("p.uir").write_text(text.replace("4194304", "4194304 max=60000000"))
        self.assertRegex(self.uirc("lower", "p.uir", "-O", "--target", "cuda"), r"alloc .* shape=\[1032\]")

    def test_the_plan_is_that_for_the_typical_sizes(self):
        self.assertEqual(self.uirc("schedule", "p.uir", "--cpu", "avx2"),
                         self.uirc("schedule", "p.uir", "--cpu", "avx2", "-D", "h=40", "-D", "w=64"))


class EmittedFunction(CommandTest):
    def setUp(self):
        super().setUp()
        Path("p.uir").write_text(DIFFERENCES)
        Path("p.c").write_text(self.uirc("emit", "p.uir", "-O"))
        self.call("cc", "-std=c11", "-O1", "-Wall", "-Werror", "-shared", "-fPIC", "p.c", "-o", "p.so")
        self.kernel = ctypes.CDLL(str(Path("p.so").resolve())).kernel
        self.kernel.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_int32] * 2 + [ctypes.c_int64] * 3

    def status(self, a, out):
        return self.kernel(a.ctypes.data, out.ctypes.data, *a.shape, a.strides[0] // 4, a.strides[1] // 4,
                           out.strides[0] // 4)

    def test_views_need_no_copy(self):
        photograph = image(50, 100, 3)
        for a in (photograph[:, :, 1], image(50, 100)[3:20, 5:45], image(9, 36)[::-1], image(8, 5).T,
                  np.broadcast_to(image(1, 20), (4, 20))):
            canvas = np.full((60, 110), 7, np.float32)
            expected = canvas.copy()
            crop = np.s_[a.shape[0]:1:-1, 2:2 + a.shape[1]]
            expected[crop] = np.diff(a, axis=0)
            self.assertEqual(self.status(a, canvas[crop]), 0)
            np.testing.assert_array_equal(canvas, expected)

    def test_wrong_arguments_touch_nothing(self):
        canvas = np.full((60, 110), 7, np.float32)
        for shape in ((1, 8), (3, 6), (501, 4), (3, 0)):
            self.assertEqual(self.status(image(*shape), canvas), 2)
        for stride in (0, 7, -7):
            rows = np.lib.stride_tricks.as_strided(canvas[1], (2, 8), (4 * stride, 4))
            self.assertEqual(self.status(image(3, 8), rows), 3)
        self.assertTrue((canvas == 7).all())


if __name__ == "__main__":
    unittest.main()
