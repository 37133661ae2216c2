"""Literals, .npy and CSV, against numpy's reading and writing of them."""
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest

DTYPES = {"bool": "?", "i8": "i1", "u8": "u1", "i16": "i2", "u16": "u2", "i32": "i4", "u32": "u4",
          "i64": "i8", "u64": "u8", "f32": "f4", "f64": "f8"}


def extremes(code):
    if code == "?":
        return np.array([[0, 1, 1], [1, 0, 0]], code)
    if code[0] == "f":
        limits = np.finfo(code)
        return np.array([[-0.0, 0.1, np.inf], [np.nan, limits.max, limits.smallest_subnormal]], code)
    return np.array([[np.iinfo(code).min, 1, 2], [3, 4, np.iinfo(code).max]], code)


class Data(CommandTest):
    def copied(self, program, source):
        self.uirc("run", program, "--in", f"x={source}", "--out", "y=y.npy")
        return np.load("y.npy")

    def test_every_dtype_survives_npy_and_csv(self):
        for dtype, code in DTYPES.items():
            with self.subTest(dtype):
                program, wanted = self.copier(dtype, "[%h, %w]"), extremes(code)
                np.save("x.npy", wanted)
                self.uirc("run", program, "--in", "x=x.npy", "--out", "y=x.csv")
                got = self.copied(program, "x.csv")
                self.assertEqual((got.dtype, got.shape), (wanted.dtype, (2, 3)))
                self.assertEqual(got.tobytes(), wanted.tobytes())
                self.assertEqual(Path("y.npy").read_bytes()[:8], b"\x93NUMPY\x01\x00")

    def test_npy_in_column_order_and_big_endian(self):
        wanted = np.arange(6, dtype="i4").reshape(2, 3)
        for stored in (np.asfortranarray(wanted), wanted.astype(">i4")):
            np.save("x.npy", stored)
            np.testing.assert_array_equal(self.copied(self.copier("i32", "[2, 3]"), "x.npy"), wanted)

    def test_a_flat_source_fills_any_shape_and_sizes_only_rank_1(self):
        Path("x.txt").write_text("1 2\t3 4 5 6\n")
        self.assertEqual(self.copied(self.copier("i32", "[2, 3]"), "x.txt").tolist(), [[1, 2, 3], [4, 5, 6]])
        self.assertEqual(self.copied(self.copier("i32", "[%w]"), "x.txt").shape, (6,))
        self.refused(["run", self.copier("i32", "[%h, %w]"), "--in", "x=[1, 2, 3]"], "%x has shape [1, 1]")

    def test_a_wrong_shape(self):
        self.refused(["run", self.copier("i32", "[2, 3]"), "--in", "x=[[1, 2], [3, 4], [5, 6]]"],
                     "[3, 2]", "[2, 3]")

    def test_a_wrong_dtype(self):
        np.save("x.npy", np.array([0, 0.1, 2]))
        self.refused(["run", self.copier("f32", "[3]"), "--in", "x=x.npy"], "x.npy", "0.1", "f32")

    def test_a_value_that_does_not_fit(self):
        program = self.copier("u8", "[2]")
        self.refused(["run", program, "--in", "x=[1, 256]"], "256 does not fit in u8")
        self.refused(["run", program, "--in", "x=[1, 0.5]"], "0.5", "u8")
        Path("x.csv").write_text("1\n-1\n")
        self.refused(["run", program, "--in", "x=x.csv"], "line 2", "-1 does not fit in u8")

    def test_two_settings_of_a_size_that_disagree_are_both_named(self):
        self.refused(["run", self.copier("i32", "[%w]"), "-D", "w=5", "--in", "x=[1, 2]"], "w=5", "x=[1, 2]")

    def test_damaged_files(self):
        program = self.copier("f64", "[%h, %w]")
        np.save("x.npy", np.zeros((4, 4)))
        Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
        self.refused(["run", program, "--in", "x=x.npy"], "cut short")
        Path("x.csv").write_text("1,2\n3\n")
        self.refused(["run", program, "--in", "x=x.csv"], "line 2 has 1 cell")
        Path("x.csv").write_text("1,2\n3,four\n")
        self.refused(["run", program, "--in", "x=x.csv"], "'four' is not a number")


if __name__ == "__main__":
    unittest.main()
