"""f16 and bf16: every value through each unary op and cast, and the places where they must round only once.

The reference is a table of each dtype's values. It rounds by finding a number's place among their midpoints.
"""
import unittest
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy import special

from harness import CommandTest

BACKENDS = (["--backend", "oracle"], ["--backend", "c", "-O"])
INTEGERS = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)}
DTYPES = INTEGERS | {"bool": np.dtype(bool), "f32": np.dtype("f4"), "f64": np.dtype("f8")}
EXACT = {"neg": np.negative, "abs": np.abs, "sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil,
         "trunc": np.trunc, "round": np.rint, "detach": np.positive}
WITHIN_2_ULP = {"exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos, "tanh": np.tanh,
                "erf": special.erf, "log1p": np.log1p, "expm1": np.expm1}
BITS = np.arange(2 ** 16, dtype="u2")
np.seterr(all="ignore")


class Half:
    def __init__(self, name, fraction_bits):
        self.name, self.fraction_bits = name, fraction_bits
        top = 2 ** (15 - fraction_bits) - 1
        exponent, fraction = np.divmod(np.arange(2 ** 15), 2 ** fraction_bits)
        sizes = np.ldexp(1.0 * fraction + (exponent > 0) * 2 ** fraction_bits,
                         np.maximum(exponent, 1) - top // 2 - fraction_bits)
        self.infinity = top << fraction_bits
        self.nan = self.infinity + 2 ** (fraction_bits - 1)
        self.midpoints = (sizes[:self.infinity] + sizes[1:self.infinity + 1]) / 2
        sizes[self.infinity:] = np.nan
        sizes[self.infinity] = np.inf
        self.values = np.concatenate([sizes, -sizes])

    def rounded(self, numbers):
        """The bits of the nearest value, or at a tie the even ones. Python's own numbers compare exactly."""
        numbers = np.asarray(numbers)
        exact = numbers.dtype.kind != "f"
        sizes = np.abs(numbers.astype(object if exact else float))
        midpoints = self.midpoints.astype(sizes.dtype)
        below, above = (np.searchsorted(midpoints, sizes, side) for side in ("left", "right"))
        bits = np.where(below % 2 == 0, below, above) + 2 ** 15 * np.signbit(numbers.astype(float))
        return np.where(numbers != numbers, self.nan, bits).astype("u2")


F16, BF16 = HALVES = Half("f16", 10), Half("bf16", 7)


def near(points, dtype):
    """The points that the dtype holds, their neighbours in it, and the negatives of those."""
    if dtype.kind == "f":
        points = np.append(points, [0, np.inf, np.nan]).astype(dtype)
        sizes = np.concatenate([np.nextafter(points, dtype.type(to)) for to in (0, np.inf)] + [points])
        return np.concatenate([sizes, -sizes])
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    whole = {int(point) for point in points[points < 2.0 ** 64]} | {least, greatest}
    return np.array(sorted(n for point in whole for step in (-1, 0, 1) for n in (point + step, step - point)
                           if least <= n <= greatest), dtype)


def saturated(values, dtype):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    inside = (least <= values) & (values < greatest + 1.0)
    result = np.where(inside, values, 0).astype(dtype)
    result[values < least] = least
    result[values >= greatest + 1.0] = greatest
    return result


class Halves(CommandTest):
    def results(self, half, inputs, lines):
        """Yields each back end's results. Values of the half dtype come and go as their bits.

        `inputs` maps names to (dtype, array), and `lines` maps names to (dtype, length, right-hand side).
        """
        def declared(name, dtype, length):
            slots.append(name)
            kept = "u16" if dtype in ("f16", "bf16") else dtype
            return f"%{name}_buffer = param slot={len(slots) - 1} dtype={kept} shape=[{length}]\n"

        slots, words, text = [], [], ""
        for name, (dtype, array) in inputs.items():
            np.save(f"{name}.npy", array)
            words += ["--in", f"{name}_buffer={name}.npy"]
            text += declared(name, dtype, len(array)) + f"%{name}_raw = load %{name}_buffer\n"
            text += f"%{name} = {'bitcast' if dtype == half.name else 'cast'} %{name}_raw dtype={dtype}\n"
        for name, (dtype, length, formula) in lines.items():
            words += ["--out", f"{name}_buffer={name}.npy"]
            text += declared(name, dtype, length) + f"%{name} = {formula}\n"
            if dtype in ("f16", "bf16"):
                text += f"%{name}_bits = bitcast %{name} dtype=u16\n"
            text += f"%{name}_done = store %{name}_buffer %{name}{'_bits' * (dtype in ('f16', 'bf16'))}\n"
        Path("p.uir").write_text(text)
        for backend in BACKENDS:
            self.uirc("run", "p.uir", *words, *backend)
            yield f"{half.name} {backend[1]}", {name: np.load(f"{name}.npy") for name in lines}

    def assert_all(self, right, inputs, got, what):
        wrong = np.flatnonzero(~right)
        self.assertEqual([(inputs[k], got[k]) for k in wrong[:3]], [], f"{what}: {len(wrong)} are wrong")

    def test_the_reference_agrees_with_numpy(self):
        np.testing.assert_array_equal(F16.values, BITS.view("f2"))
        np.testing.assert_array_equal(BF16.values, (BITS.astype("u4") << 16).view("f4"))
        numbers = near(F16.midpoints, DTYPES["f64"])
        np.testing.assert_array_equal(F16.rounded(numbers).view("f2"), numbers.astype("f2"))

    def test_unary_ops_on_every_value(self):
        for half in HALVES:
            lines = {op: (half.name, len(BITS), f"{op} %x") for op in EXACT | WITHIN_2_ULP}
            allowed = {op: [half.rounded(function(half.values))] for op, function in EXACT.items()}
            for op, function in WITHIN_2_ULP.items():
                true = function(half.values)
                slack = np.nan_to_num(2 * np.spacing(np.abs(true).astype("f4"))) * (true != 0)
                allowed[op] = [half.rounded(np.copysign(abs(true) + by, true)) for by in (-slack, slack)]
            for where, got in self.results(half, {"x": (half.name, BITS)}, lines):
                for op, choices in allowed.items():
                    self.assert_all(np.any(got[op] == choices, 0), half.values, got[op], f"{op} {where}")

    def test_casts_of_every_value(self):
        for half in HALVES:
            want = {name: saturated(half.values, dtype) for name, dtype in INTEGERS.items()}
            want |= {"bool": half.values != 0, "f32": half.values.astype("f4"), "f64": half.values}
            want |= {other.name: other.rounded(half.values) for other in HALVES}
            lines = {name: (name, len(BITS), f"cast %x dtype={name}") for name in want}
            for where, got in self.results(half, {"x": (half.name, BITS)}, lines):
                for name, values in want.items():
                    same = (got[name] == values) & (np.signbit(got[name]) == np.signbit(values))
                    both_nan = np.isnan(got[name]) & np.isnan(values)
                    self.assert_all(same | both_nan, half.values, got[name], f"to {name} {where}")

    def test_casts_round_once_to_every_value(self):
        """Next to a midpoint, a wide number that went through f32 or f64 would first land on it."""
        for half in HALVES:
            points = np.concatenate([half.midpoints, half.values[:half.infinity]])
            inputs = {name: (name, np.array([False, True]) if name == "bool" else near(points, dtype))
                      for name, dtype in DTYPES.items()}
            want = {name: half.rounded(array) for name, (_, array) in inputs.items()}
            twice = [("f64", "f4")] + [("i32", "f4"), ("i64", "f8")] * (half is BF16)
            for name, through in twice:
                self.assertTrue(np.any(half.rounded(inputs[name][1].astype(through)) != want[name]), name)
            lines = {f"from_{name}": (half.name, len(bits), f"cast %{name} dtype={half.name}")
                     for name, bits in want.items()}
            for where, got in self.results(half, inputs, lines):
                for name, bits in want.items():
                    result = got[f"from_{name}"]
                    self.assert_all(result == bits, inputs[name][1], result, f"from {name} {where}")

    def test_fma_rounds_once(self):
        """Many multiples of 1.5 are midpoints, and the least addend must still decide which way they go."""
        random = np.random.default_rng(0)
        for half in HALVES:
            steps = np.arange(128) / 2 ** half.fraction_bits
            a = half.rounded(np.append(np.tile(32 + 32 * steps, 2), random.normal(0, 9, 200)))
            b = half.rounded(np.append(np.full(256, 1.5), random.normal(0, 9, 200)))
            c = np.append(np.repeat(np.uint16([1, 0x8001]), 128), half.rounded(random.normal(0, 9, 200)))
            x, y, z = half.values[[a, b, c]]
            want = half.rounded([Fraction(p) * Fraction(q) + Fraction(r) for p, q, r in zip(x, y, z)])
            self.assertTrue(np.any(want != half.rounded((x * y + z).astype("f4"))))
            inputs = {name: (half.name, bits) for name, bits in zip("abc", (a, b, c))}
            for where, got in self.results(half, inputs, {"y": (half.name, len(a), "fma %a %b %c")}):
                np.testing.assert_array_equal(got["y"], want, where)

    def test_literals_round_once(self):
        """Each is so near a midpoint that an f64 would be on it."""
        for half in HALVES:
            ties = [f"{point:.160f}" for point in half.midpoints[[0, 1, 2, 9000, 9001, 16256, 16257, -1]]]
            texts = ties + [tie + "1" for tie in ties] + [f"-{tie}1" for tie in ties]
            texts += [f"{int(tie.replace('.', '')) - 1}e-160" for tie in ties] + [str(2 ** 60 + 2 ** 52 + 1)]
            line = f"const [{', '.join(texts)}] dtype={half.name}"
            for where, got in self.results(half, {}, {"y": (half.name, len(texts), line)}):
                np.testing.assert_array_equal(got["y"], half.rounded(list(map(Fraction, texts))), where)

    def test_folds_keep_their_totals_in_f32(self):
        """A total in f16 would stop at 2,048, and one in bf16 at 256. The product passes f16's greatest."""
        for half in HALVES:
            inputs = {"ones": (half.name, half.rounded(np.ones(3000))),
                      "bins": ("u8", np.zeros(3000, "u1")),
                      "factors": (half.name, half.rounded([2.0 ** 15, 2.0 ** 15, 3 * 2.0 ** -20]))}
            lines = {"sum": (half.name, 1, "reduce %ones op=add axes=[0]"),
                     "product": (half.name, 1, "reduce %factors op=mul axes=[0]"),
                     "running": (half.name, 3000, "scan %ones op=add axis=0"),
                     "index": ("u8", 3000, "min %bins 1"),
                     "binned": (half.name, 2, "scatter %index %ones shape=[2] op=add")}
            want = {"sum": [3000], "product": [3072], "running": np.arange(1, 3001), "binned": [3000, 0]}
            for where, got in self.results(half, inputs, lines):
                for name, totals in want.items():
                    np.testing.assert_array_equal(got[name], half.rounded(totals), f"{name} {where}")

    def copied(self, dtype, array):
        np.save("in.npy", array)
        return ["run", self.copier(dtype, f"[{len(array)}]"), "--in", "x=in.npy", "--out", "y=out.npy"]

    def test_npy_files_hold_every_value(self):
        for half, given, written in ((F16, "f2", "f2"), (F16, ">f2", "f2"), (F16, "f8", "f2"),
                                     (BF16, "f4", "f4")):
            self.uirc(*self.copied(half.name, half.values.astype(given)))
            got = np.load("out.npy")
            self.assertEqual(got.dtype, written)
            np.testing.assert_array_equal(got, half.values)
            self.assertEqual(np.signbit(got[[0, 2 ** 15]]).tolist(), [False, True])

    def test_an_inexact_npy_file_is_refused_with_its_first_bad_value(self):
        for dtype, array, first in (("f16", np.float32([1, 2049, 4097]), "2049"),
                                    ("f16", np.int32([-2048, 65536, 4097]), "65536"),
                                    ("bf16", np.float16([256, 257, 259]), "257"),
                                    ("i8", np.float16([3, 2.5, 300]), "2.5")):
            with self.subTest(dtype, first=first):
                self.refused(self.copied(dtype, array), first)


if __name__ == "__main__":
    unittest.main()
