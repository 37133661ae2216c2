"""@uir.jit: what it takes and gives, what it refuses, and each of NumPy's functions on edge values."""
import collections
import functools
import inspect
import itertools
import re
import unittest
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import scipy.special
import torch
from support import ROOT, CommandTest, assert_same, normal

import uir
from uir.trace.tensor import _IMPLEMENTED

on_oracle = functools.partial(uir.jit, backend="oracle")
N = uir.Dim("n", max=100)


def counted(function, **options):
    """The jitted function, and the list that gets an entry each time that it is traced."""
    traces = []

    @functools.wraps(function)
    def noting(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    return uir.jit(noting, **options), traces


def len_of(x):
    """len() must give an int, and this may give a free size."""
    return x.shape[0]


class Functions(CommandTest):
    def test_attention_on_each_library_and_as_text(self):
        @uir.jit
        def attend(q, k, v):
            return uir.softmax(q @ k.mT / 8, axis=-1) @ v

        q, k, v = (normal(2, 5, 64, seed=seed) for seed in range(3))
        wanted = scipy.special.softmax(q @ k.mT / 8, axis=-1) @ v
        for kind in (np.asarray, torch.from_numpy, jnp.asarray):
            got = attend(kind(q), kind(k), v=kind(v))
            self.assertIs(type(got), type(kind(q)))
            assert_same(got, wanted, 1e-5)

        kernel = attend.trace(q, k, v)
        self.assertIn("call softmax", kernel.text)
        self.assertIn("return uir.softmax(q @ k.mT / 8", kernel.text)
        Path("attend.uir").write_text(kernel.text)
        np.savez("in.npz", q=q, k=k, v=v)
        self.uirc("run", "attend.uir", "--in", "in.npz", "--out", "result=out.npy")
        assert_same(np.load("out.npy"), attend(q, k, v))
        self.assertEqual(kernel.c(), self.uirc("emit", "attend.uir", "-O"))
        self.assertIn("__global__", kernel.cuda())

    def test_arrays_and_floats_are_traced_and_all_else_is_part_of_the_key(self):
        function, traces = counted(lambda x, by, times=1: x * by * times)
        x = normal(3)
        for by in (0.1, 0.2):
            assert_same(function(x, by), x * by)
        self.assertEqual(len(traces), 1)
        assert_same(function(x, 0.1, times=3), x * 0.1 * 3)
        assert_same(function(x, np.float64(0.1)), x * np.float64(0.1))
        assert_same(function(x[:2], 0.1), x[:2] * 0.1)
        self.assertEqual(len(traces), 4)
        flags = np.array([True, False])
        assert_same(function(flags, True, True), flags)
        assert_same(function(flags, 1, True), flags * 1)

    def test_arguments_and_results_nest(self):
        Pair = collections.namedtuple("Pair", "low high")

        def function(layer, xs):
            ys = [x @ layer["w"] for x in xs]
            return {"y": ys, "pair": Pair(xs[0].min(), None), "none": xs[0][:0], "n": 2}

        layer, xs = {"w": normal(3, 2)}, (normal(3), normal(4, 3))
        got = on_oracle(function)(layer, xs)
        assert_same(got["y"][1], xs[1] @ layer["w"], 1e-6)
        assert_same(got["none"], xs[0][:0])
        self.assertEqual((got["pair"].low, got["pair"].high, got["n"]), (xs[0].min(), None, 2))
        self.assertEqual(on_oracle(function).trace(layer, xs).params[:3], ["layer_w", "xs_0", "xs_1"])

    def test_a_captured_array_is_a_param_that_is_read_where_it_lies(self):
        weights, x = normal(3), normal(3, seed=1)
        scale = uir.jit(lambda x: x * weights)
        scale(x)
        weights[...] = 2
        assert_same(scale(x), 2 * x)
        self.assertNotIn("const", scale.trace(x).text)

        def reusing(x):
            scratch = np.zeros(3, np.float32)
            for k in range(3):
                scratch[k] = k + 1
                x = x + scratch
            scratch[:] = 0
            return x

        assert_same(uir.jit(reusing)(x), reusing(x))

    def test_one_trace_serves_every_value_of_a_free_size(self):
        def function(x, y):
            n = x.shape[0]
            both = np.concatenate([x, y]) * uir.arange(n + 2)[:, None]
            return both[1::2] / n, both.reshape(-1)[::-1], x[n - 1], np.roll(x, 1, 0), np.tril(x @ x.T), n + 1

        jitted, traces = counted(function, free={"x": {0: N}})
        for n in (5, 1, 2, 100):
            x, y = normal(n, 3), normal(2, 3)
            both = np.concatenate([x, y]) * np.arange(n + 2)[:, None]
            wanted = both[1::2] / n, both.ravel()[::-1], x[-1], np.roll(x, 1, 0), np.tril(x @ x.T), n + 1
            for got, each in zip(jitted(x, y), wanted, strict=True):
                assert_same(got, each, 1e-6)
        self.assertEqual(len(traces), 1)
        with self.assertRaisesRegex(uir.UsageError, "x makes n 101, but it is from 1 to 100"):
            jitted(normal(101, 3), y)

    def test_changes_in_place_are_numpys(self):
        def function(x):
            y = np.zeros_like(x)
            alias = y
            y[1:-1, ::2] = x[2:, ::2] - x[:-2, ::2]
            y[0] += 1
            row = y[-1]
            row[1:] = 5
            y *= 2
            y[y < 0] = 0
            y[[0, 0, 2], 1] = x[:3, 0]
            return alias

        assert_same(uir.jit(function)(normal(5, 4)), function(normal(5, 4)))

    def test_an_array_of_rank_0_changes_in_place(self):
        def function(x):
            y, total = x.copy(), np.zeros_like(x[0])
            alias, cell = total, y[1, ...]
            total += x.astype(float).max()
            cell += 1
            return alias, total, y

        for got, wanted in zip(on_oracle(function)(normal(3)), function(normal(3))):
            assert_same(got, wanted)

    def test_corners_of_numpy(self):
        x, huge = normal(2, 3), np.uint64([2**63 + 1, 2**53 + 1, 5])
        cases = [
            (lambda a, b: np.stack([a == b, a > b, b >= a]), huge, np.int64([2**63 - 1, 2**53, -1])),
            (lambda x, by: x * abs(by) * +by, x, -2.0),
            (lambda x, by: x * ((by > 1) + (by > 2)), x, 3.0),
            (lambda x: x.astype(float, copy=False).diagonal() + x.trace(), x),
            (lambda x: x.argmax(1), x[:0]),
            (lambda x: np.pad(x, ((0, 0), (1, 2)), "edge"), x[:0]),
            (lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, 1), x[:0]),
        ]
        for number, (function, *arguments) in enumerate(cases):
            with self.subTest(number):
                assert_same(on_oracle(function)(*arguments), function(*arguments))

    def test_medians_and_short_sorts(self):
        random = np.random.default_rng(0)
        for count in (1, 2, 3, 8, 9, 13, 25, 49, 50, 51):
            bits = random.integers(0, 2, (300, count), np.uint8)  # a network that sorts these sorts anything
            floats = normal(count, 5)
            floats[count // 2, 3] = np.nan
            for function, x in [(np.sort, bits), (np.median, bits[0]), (lambda x: np.median(x, 0), floats),
                                (lambda x: np.median(x, (0, 2), keepdims=True), floats[:, :, None])]:
                with self.subTest(count):
                    assert_same(on_oracle(lambda x: function(x))(x), function(x))

    def test_a_free_size_computes_as_an_int_does(self):
        functions = [
            lambda x: x * (len_of(x) * 10**9), lambda x: x * (len_of(x) ** 2 + len_of(x) * 2**31),
            lambda x: x * (len_of(x) * len_of(x) * 10**9 // (10**9 + 7)), lambda x: x * len_of(x) ** -1,
            lambda x: x * 2 ** len_of(x), lambda x: x * (len_of(x) == 2.0), lambda x: x[:-2**63:-1],
            lambda x: x[-2**70:2**70]]
        for (number, function), n in itertools.product(enumerate(functions), (2, 50)):
            with self.subTest(number, n=n):
                assert_same(on_oracle(function, free={"x": {0: N}})(normal(n)), function(normal(n)), 1e-6)

    def test_an_index_from_data_is_checked(self):
        look_up, table = uir.jit(lambda table, ids: table[ids]), normal(5, 2)
        assert_same(look_up(table, np.array([4, -5])), table[[4, -5]])
        for bad in (5, -6, 2**32):
            with self.assertRaisesRegex(IndexError, r"outside an axis of 5, at test_jit.py:\d+"):
                look_up(table, np.array([0, bad]))
        self.assertNotIn("bad_index", look_up.trace(normal(256), np.uint8([1])).params)

    def test_std_is_whole_and_runs_outside_a_trace_too(self):
        table = (ROOT / "docs/language.md").read_text().split("| subject | functions |")[1].split("\n\n")[0]
        self.assertEqual(set(re.findall(r"`(\w+)`", table)),
                         {name for name, each in vars(uir.std).items() if isinstance(each, uir.std.Standard)})
        x, weight = normal(1, 2, 5, 5), normal(3, 2, 3, 3)
        wanted = torch.conv2d(torch.from_numpy(x), torch.from_numpy(weight), stride=(2, 1), padding=1)
        assert_same(uir.conv2d(x, weight, stride=(2, 1), padding=1), wanted, 1e-5)
        assert_same(uir.layer_norm(x, eps=0.5), torch.layer_norm(torch.from_numpy(x), [5], eps=0.5), 1e-5)
        self.assertEqual([each.tolist() for each in uir.topk(np.int32([3, 9, 5]), 2)], [[9, 5], [1, 2]])
        self.assertEqual(str(inspect.signature(uir.softmax)), "(x, axis=-1)")


class Refusals(unittest.TestCase):
    def test_an_error_points_at_the_line(self):
        def stale(x):
            y = x.copy()
            head = y[:1]
            y[0] = 1
            return head + 1  # here

        def given(x):
            x[0] = 1  # here

        def into_numpy(x):
            total = np.zeros(3)
            total += x  # here

        cases = [
            ("cannot branch", lambda x: x if x.sum() > 0 else -x),  # here
            ("cannot become a Python number", lambda x: float(x[0])),  # here
            ("cannot trace np.unique", lambda x: np.unique(x)),  # here
            ("cannot become a Python number", lambda x: x.sum(x.argmax())),  # here
            ("np.sum with these arguments", lambda x: x.sum(where=x > 0)),  # here
            ("cannot be called inside", lambda x: uir.grad(np.sum)(x)),  # here
            ("a mask cannot pick", lambda x: x[x > 0]),  # here
            (r"error\[type\]", lambda x: x & x),  # here
            (r"error\[shape\]", lambda x: uir.linear(x, normal(2, 4))),  # here
            ("neither a number nor a word", lambda x: uir.box_blur(x, mode="edge\n%y = 1")),  # here
            ("view of an array that has been changed", stale),
            ("cannot change an array that it was given", given),
            ("cannot be written into a NumPy array", into_numpy),
        ]
        lines = Path(__file__).read_text().splitlines()
        for message, function in cases:
            with self.subTest(message), self.assertRaisesRegex(uir.Error, message) as caught:
                uir.jit(function)(normal(3))
            line = int(re.search(r"at test_jit.py:(\d+)", str(caught.exception))[1])
            self.assertTrue(lines[line - 1].endswith("# here"), message)
            self.assertLessEqual(line - function.__code__.co_firstlineno, 4)

    def test_every_view_of_a_changed_array_is_stale(self):
        def function(x, view_of):
            y = x.copy()
            view = view_of(y)
            y[0] = 1
            return view

        for view_of in (np.diagonal, lambda y: np.einsum("ij->ji", y), lambda y: y[0, 0, ...]):
            self.assertIsNotNone(function(normal(2, 2), view_of).base)
            with self.subTest(view_of), self.assertRaisesRegex(uir.TraceError, "has been changed"):
                on_oracle(function)(normal(2, 2), view_of)

    def test_writes_that_numpy_refuses(self):
        def masked(y):
            y[y[:1] > 0] = 0

        def grown(y):
            y += y[None]

        for write, error in ((masked, IndexError), (grown, ValueError)):
            for wrap in (lambda function: function, on_oracle):
                with self.subTest(write), self.assertRaises(error):
                    wrap(lambda x: write(x.copy()))(normal(2, 3))

    def test_what_depends_on_a_free_size(self):
        with self.assertRaisesRegex(uir.TraceError, r"whether n <= 9, which depends on a free size"):
            uir.jit(lambda x: x if x.shape[0] <= 9 else -x, free={"x": {0: N}})(normal(3))
        with self.assertRaisesRegex(uir.UsageError, "y makes n 4, but it is 3"):
            uir.jit(lambda x, y: x + y, free={"x": {0: N}, "y": {0: N}})(normal(3), normal(4))

    def test_a_tensor_cannot_outlive_its_trace(self):
        kept = []
        uir.jit(lambda x: kept.append(x) or x)(normal(3))
        with self.assertRaisesRegex(uir.TraceError, "another trace"):
            uir.jit(lambda x: x + kept[0])(normal(3))


def edge_values(dtype):
    if dtype == bool:
        return np.array([False, True])
    if dtype.kind == "f":
        most, least = np.finfo(dtype).max, np.finfo(dtype).smallest_normal
        positive = [0, least, 1e-3, 0.3, 0.5, 1, 1.0005, 1.5, 2.5, 7, 8, 10, 89, 1000, most / 3, most, np.inf]
        return np.array([np.nan, *positive, *(-float(each) for each in positive)], dtype)
    info = np.iinfo(dtype)
    values = [info.min, -7, -2, -1, 0, 1, 2, 3, 7, 8, 31, 32, 64, info.max]
    return np.array([each for each in values if each >= info.min], dtype)


class Ufuncs(unittest.TestCase):
    def test_each_equals_numpys_on_edge_values(self):
        ufuncs = [each for each in _IMPLEMENTED if isinstance(each, np.ufunc) and not each.signature]
        self.assertGreater(len(ufuncs), 65)
        dtypes = map(np.dtype, ("?", "i1", "u1", "i4", "u4", "i8", "u8", "f2", "f4", "f8"))
        for dtype, ufunc in itertools.product(dtypes, ufuncs):
            values = edge_values(dtype)
            operands = [values[:, None], values][-ufunc.nin:]
            if ufunc is np.power and dtype.kind == "i":
                operands[1] = values[values >= 0]
            if ufunc is np.reciprocal and dtype.kind != "f":
                operands[0] = values[values != 0]
            try:
                with np.errstate(all="ignore"):
                    wanted = ufunc(*operands)
            except TypeError:
                continue
            if dtype == bool and wanted.dtype == np.int8:
                continue  # NumPy does arithmetic on bools there, and the language refuses it
            with self.subTest(ufunc=ufunc.__name__, dtype=dtype.name):
                got = on_oracle(lambda *arrays: ufunc(*arrays))(*operands)
                self.assertEqual(got.dtype, wanted.dtype)
                if wanted.dtype.kind != "f":
                    np.testing.assert_array_equal(got, wanted)
                else:
                    info = np.finfo(wanted.dtype)
                    np.testing.assert_allclose(got.astype(float), wanted.astype(float),
                                               rtol=6 * float(info.eps), atol=float(info.smallest_subnormal))


if __name__ == "__main__":
    unittest.main()
