"""What -O does to whole programs, in compiled C, against NumPy."""
import unittest
from pathlib import Path

import numpy as np

from harness import UIRC, CommandTest

NAMES = {"float32": "f32", "int8": "i8", "uint8": "u8", "int16": "i16", "int32": "i32"}
RANDOM = np.random.default_rng(0)


def whole_floats(*shape):
    """Their sums are exact in any order."""
    return RANDOM.integers(-9, 10, shape).astype(np.float32)


def bytes_of(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape).astype(dtype)


class Optimized(CommandTest):
    def agrees(self, statements, expected, **inputs):
        """The statements make %y from a value for each input. Gives the emitted C."""
        def param(name, slot, array):
            return f"%{name} = param slot={slot} dtype={NAMES[array.dtype.name]} shape={list(array.shape)}\n"
        text = "use std\n" + param("out", 0, expected)
        for slot, (name, array) in enumerate(inputs.items(), 1):
            text += param(f"{name}_in", slot, array) + f"%{name} = load %{name}_in\n"
            np.save(f"{name}.npy", array)
        Path("p.uir").write_text(f"{text}{statements}\n%done = store %out %y\n")
        given = [word for name in inputs for word in ("--in", f"{name}_in={name}.npy")]
        for compiler, cpu in (("clang -Wall -Werror", "avx2"), ("gcc -Wall -Werror", "avx2"),
                              ("clang", "avx512"), ("gcc", "sse2")):
            self.call(UIRC, "run", "p.uir", "-O", "--cpu", cpu, "--backend", "c", *given, "--out",
                      "out=y.npy", CC=compiler)
            self.assertEqual(np.load("y.npy").tobytes(), expected.tobytes(), f"{compiler} for {cpu}")
        return self.uirc("emit", "p.uir", "-O", "--cpu", "avx2")

    def test_narrow_products_go_in_pairs_and_wrap_as_i32_does(self):
        lowest = np.full((24, 64), -32768, np.int16)
        for a, b in ((bytes_of(np.uint8, 97, 65), bytes_of(np.int8, 65, 250)),
                     (np.vstack([lowest, bytes_of(np.int16, 72, 64)]), np.tile(lowest.T, 12).copy())):
            c = self.agrees("%l = cast %a dtype=i32\n%r = cast %b dtype=i32\n%y = call matmul %l %r",
                            a.astype(np.int32) @ b.astype(np.int32), a=a, b=b)
            self.assertIn("UIR_PAIRS8(", c)

    def test_a_gather_by_formula_is_right_whether_its_lanes_lie_near_or_far(self):
        for x in (whole_floats(3, 131), bytes_of(np.uint8, 3, 131), bytes_of(np.int16, 3, 131)):
            places = np.minimum(np.arange(60) ** 2 // 26, 130)  # in ever longer steps, and then back
            picked = x[:, np.concatenate([places, places[::-1]])].astype(np.float32)
            c = self.agrees("%i = iota shape=[120] axis=0\n%back = sub 119 %i\n%j = min %i %back\n"
                            "%k = mul %j %j\n%far = div %k 26\n%at = clamp %far 0 130\n"
                            "%picked = gather %x %at axis=1\n%f = cast %picked dtype=f32\n"
                            "%square = mul %f %f\n%root = sqrt %square\n%sum = add %root %f\n"
                            "%y = mul %sum 0.5", (np.sqrt(picked * picked) + picked) / 2, x=x)
            self.assertIn("UIR_NEAR(uir_", c)

    def test_a_masked_sum_stops_at_any_loaded_length(self):
        x = whole_floats(100, 24)
        for n in (-2**31, -1, 0, 1, 37, 100, 101, 2**31 - 1):
            poisoned = x.copy()
            poisoned[max(n + 1, 0):] = np.nan
            self.agrees("%i = iota shape=[100, 1] axis=0\n%past = cmplt %n %i\n%kept = where %past 0.0 %x\n"
                        "%y = reduce %kept op=add axes=[0]",
                        x[:max(n + 1, 0)].sum(0), x=poisoned, n=np.array(n, np.int32))

    def test_a_product_under_a_triangular_mask(self):
        a, b = whole_floats(50, 32), whole_floats(32, 70)
        rows, columns = np.ogrid[:50, :70]
        for test, mask in (("cmple %j %i", columns <= rows), ("cmplt %i %j", rows < columns)):
            for branches, expected in (("%dots -1.0", np.where(mask, a @ b + 0, -1)),
                                       ("-1.0 %dots", np.where(mask, -1, a @ b + 0))):
                self.agrees("%dots = call matmul %a %b\n%i = iota shape=[50, 1] axis=0\n"
                            f"%j = iota shape=[70] axis=0\n%mask = {test}\n%y = where %mask {branches}",
                            expected.astype(np.float32), a=a, b=b)

    def test_a_window_of_bytes_is_separated(self):
        x = bytes_of(np.uint8, 91, 301)
        for stride in (1, 2):
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 4, "edge"), (9, 9))
            self.agrees("%p = pad %x before=[4, 4] after=[4, 4] mode=edge\n"
                        f"%w = window %p shape=[9, 9] stride=[{stride}, 1]\n"
                        "%y = reduce %w op=min axes=[2, 3]",
                        windows[::stride].min((2, 3)), x=x)
            self.assertIn("separate %y.r2", self.uirc("schedule", "p.uir", "-O", "--cpu", "avx2"))


if __name__ == "__main__":
    unittest.main()
