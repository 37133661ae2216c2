"""uir.load and uir.parse, on the arrays of NumPy, PyTorch and JAX."""
import gc
import os
import re
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import torch
from support import ROOT, CommandTest, assert_same, normal

import uir

CONV = re.search(r"```uir\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def adder(dtype="f32", size="size 4", strided=""):
    """y += x"""
    return (f"%h = {size}\n%w = {size}\n%x = param slot=0 dtype={dtype} shape=[%h, %w] {strided}\n"
            f"%y = param slot=1 dtype={dtype} shape=[%h, %w] {strided}\n"
            "%a = load %x\n%b = load %y\n%sum = add %a %b\n%done = store %y %sum\n")


FREE = "size 4 max=1000"


class Frozen(CommandTest):
    def test_frozen_weights_are_copied_and_give_the_same_bits(self):
        x, w, b = normal(3, 20, 9, 9), normal(40, 20, 3, 3), normal(40)
        layer = uir.jit(lambda x, w, b: uir.conv2d(x, np.tanh(w), b, padding=1))
        rows = uir.jit(lambda x, w, b: uir.linear(x, w, b), free={"x": {0: uir.Dim("n", max=99)}})
        for function, x, w in ((layer, x, w), (rows, normal(30, 70), normal(40, 70))):
            wanted = [function(given, w, b) for given in (x, x[:2] * 2)]
            kernel = function.trace(x, w, b).frozen(w=w)
            w[...] = 0
            assert_same(kernel(x, b), wanted[0])
            if function is rows:
                assert_same(kernel(x[:2] * 2, b=b), wanted[1])

    def test_what_is_made_from_them_is_made_once(self):
        x, w = normal(30, 70), normal(40, 70)
        wanted = uir.jit(lambda x, w: uir.linear(x, w))(x, w)
        kernel = uir.jit(lambda x, w: uir.linear(x, w)).trace(x, w).with_frozen({"w": w})
        assert_same(kernel(x), wanted)
        w[...] = 0
        assert_same(kernel(x), wanted)

    def test_a_frozen_param_is_only_read_and_not_given_again(self):
        ones = np.ones((4, 4), np.float32)
        with self.assertRaisesRegex(uir.UsageError, "%y is stored to"):
            uir.parse(adder()).frozen(y=ones)
        with self.assertRaisesRegex(uir.UsageError, "%x is frozen"):
            uir.parse(adder()).frozen(x=ones)(x=ones)
        assert_same(uir.parse(adder()).frozen(x=ones[:2])(), ones[:2])


class Calls(CommandTest):
    def test_arguments_go_by_position_or_name_and_set_the_sizes(self):
        conv = uir.parse(CONV)
        x, w = np.float32([1, 2, 3, 4]), np.float32([1, 10, 100])
        wanted = np.float32([210, 321, 432, 43])
        for got in (conv(x, w), conv(w=w, x=x), conv(x, w=[1, 10, 100]), conv([1, 2, 3, 4], w, None)):
            assert_same(got, wanted)
        assert_same(conv(x[:2], w), np.float32([210, 21]))
        y = np.zeros(4, np.float32)
        self.assertIsNone(conv(x, w, y))
        assert_same(y, wanted)

    def test_a_size_that_no_shape_gives_is_a_keyword(self):
        for size in ("size 3", "size 3 max=9"):
            text = (f"%n = {size}\n%y = param slot=0 dtype=i32 shape=[%n]\n"
                    "%z = param slot=1 dtype=i32 shape=[]\n"
                    "%i = iota shape=[%n] axis=0\n%a = store %y %i\n%b = store %z %n\n")
            count = uir.parse(text)
            self.assertEqual([each.tolist() for each in count(n=5)], [[0, 1, 2, 3, 4], 5])
            self.assertEqual(count()[1], 3)
            self.assertEqual(uir.parse(text, sizes={"n": 2})()[1], 2)

    def test_each_library_is_borrowed_and_gets_its_own_kind_back(self):
        kernel, x = uir.parse(adder(size=FREE)), normal(3, 5)
        y = torch.ones(3, 5)
        kernel(jnp.asarray(x), y)
        assert_same(y, x + 1)
        for given in (x, torch.from_numpy(x), jnp.asarray(x)):
            made = kernel(given)
            self.assertIs(type(made), type(given))
            assert_same(made, x)

    def test_every_dtype(self):
        for name, dtype in uir.arrays.DTYPES.items():
            if name != "bool":
                x = np.arange(6).reshape(2, 3).astype(dtype)
                assert_same(uir.parse(adder(name), backend="oracle")(x), x)
        x = torch.tensor([[1.5, -2]], dtype=torch.bfloat16)
        kernel, y = uir.parse(adder("bf16")), np.ones((1, 2), ml_dtypes.bfloat16)
        self.assertTrue(torch.equal(kernel(x), x))
        kernel(x, y)
        self.assertEqual(y.astype(float).tolist(), [[2.5, -1]])

    def test_views_are_read_and_written_whatever_strides_the_program_allows(self):
        views = (np.s_[1:4, 2:7], np.s_[3:0:-1, 2:7], np.s_[::2, ::2], np.s_[2:5, 8:3:-1])
        for strided in ("", "strided=[0]", "strided=[0, 1]"):
            for backend in ("c", "oracle", "cuda-sim"):
                kernel = uir.parse(adder(size=FREE, strided=strided), backend=backend)
                sources = [normal(6, 9)[view] for view in views]
                for x in (*sources, normal(5, 3).T, np.broadcast_to(normal(5), (3, 5))):
                    for view in views:
                        y = normal(6, 9, seed=1)
                        wanted = y.copy()
                        wanted[view] += x
                        kernel(x, y[view])
                        assert_same(y, wanted)

    def test_an_allowed_view_is_not_copied(self):
        """A copy of this one would take 3.6 GB."""
        text = ("%x = param slot=0 dtype=f32 shape=[30000, 30000] strided=[0, 1]\n"
                "%y = param slot=1 dtype=f32 shape=[]\n%cell = shrink %x 7 7 shape=[]\n%v = load %cell\n"
                "%done = store %y %v\n")
        code = ("import resource, sys, numpy as np, uir\n"
                "print(uir.parse(sys.argv[1])(np.broadcast_to(np.float32(5), (30000, 30000))),\n"
                "      open('/proc/self/status').read().split('VmHWM:')[1].split()[0])")
        value, peak = self.call(sys.executable, "-c", code, text).stdout.split()
        self.assertEqual(value, "5.0")
        self.assertLess(int(peak), 500_000)

    def test_arrays_that_dlpack_refuses_are_still_read(self):
        kernel, x = uir.parse(adder(size=FREE)), normal(2, 3)
        odd = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(2, 3)
        for given in (x.astype(">f4"), odd, torch.from_numpy(-x)._neg_view()):
            assert_same(kernel(given), x)

    def test_a_sparse_param_keeps_its_leaves(self):
        kernel = uir.parse("%g = param slot=0 dtype=i32 shape=[64, 64] blocks=[[2, 2]]\n"
                           "%cell = shrink %g 9 4 shape=[]\n%done = accumulate %cell 5 op=add\n")
        grid = kernel.sparse("g")
        grid.fill([[0, 1]], [7])
        kernel(grid)
        kernel(g=grid)
        origins, leaves = grid.leaves()
        self.assertEqual((origins.tolist(), leaves.tolist()),
                         ([[0, 0], [8, 4]], [[[0, 7], [0, 0]], [[0, 0], [10, 0]]]))
        self.assertEqual(kernel().leaves()[0].tolist(), [[8, 4]])
        with self.assertRaisesRegex(uir.UsageError, "%g needs a Sparse"):
            kernel(np.zeros((64, 64), np.int32))


class Refusals(unittest.TestCase):
    def test_a_wrong_call_names_the_param_and_changes_nothing(self):
        x, y = normal(3, 5), np.ones((3, 5), np.float32)
        frozen, whole = y.copy(), np.ones((4, 5), np.float32)
        frozen.flags.writeable = False
        calls = {
            r"%x is f32 \[3, 5\], but its array is f64": (x.astype(float), y),
            "%x has rank 2": (x.ravel(), y),
            r"%y, f32\[2, 5\], makes %h 2, but the array for %x": (x, y[:2]),
            "%x is f32.0, 5., but every extent": (x[:0],),
            "stores to %y, but its array is read-only": (x, frozen),
            "stores to %y, but a JAX array is read-only": (x, jnp.asarray(y)),
            "stores to %y, so it needs an array": (x, y.tolist()),
            "%x and %y overlap": (whole[1:], whole[:3]),
            "arrays for %x and %y overlap": (whole[2::-1], whole[:3]),
            "%y, which overlaps itself": (x, torch.ones(5).expand(3, 5)),
            "%x is not given": (None, y),
            "%x, of complex64": (x.astype(np.complex64), y),
            "%x has a mask": (np.ma.array(x, mask=x > 0), y),
            "%x requires a gradient": (torch.ones(3, 5, requires_grad=True), y),
            "%x needs an array": ("text", y),
            "list for %x differ": ([[1], [2, 3]], y),
            "has 2 params, but was given 3": (x, y, y),
        }
        for size in ("size 4", FREE):
            kernel = uir.parse(adder(size=size))
            kernel(x, y.copy())  # a plan for arrays that look alike must not let these through
            for message, arguments in calls.items():
                with self.subTest(message), self.assertRaisesRegex(uir.UsageError, message):
                    kernel(*arguments)
        self.assertTrue((y == 1).all() and (whole == 1).all() and (frozen == 1).all())
        with self.assertRaisesRegex(uir.UsageError, "no param %z; it has x, y"):
            kernel(x, z=y)
        with self.assertRaisesRegex(uir.UsageError, "%x is given twice"):
            kernel(x, x=x)
        with self.assertRaisesRegex(uir.UsageError, "%h.* 1000"):
            kernel(normal(1001, 1))
        with self.assertRaisesRegex(uir.UsageError, "%x is u8, which cannot hold 256"):
            uir.parse(adder("u8"))([[1, 256]])

    def test_two_crops_that_share_no_element_do_not_overlap(self):
        image = normal(4, 6)
        wanted = image[:, :3] + image[:, 3:]
        uir.parse(adder(size=FREE, strided="strided=[0]"))(image[:, :3], image[:, 3:])
        assert_same(image[:, 3:], wanted)

    def test_a_rejected_program_has_its_diagnostics(self):
        with self.assertRaises(uir.Rejected) as caught:
            uir.load(ROOT / "exercises/conv1d-padded/starter.uir")
        first = caught.exception.diagnostics[0]
        self.assertEqual((first.severity, first.code, Path(first.file).name),
                         ("error", "bounds", "starter.uir"))
        self.assertIn("shrink", Path(first.file).read_text().splitlines()[first.line - 1])
        self.assertIn("^", str(caught.exception))
        with self.assertWarnsRegex(uir.ProgramWarning, "unused"):
            uir.parse(adder() + "%spare = neg %a\n")

    def test_bad_options_and_files(self):
        for message, options in {"no option optimise": {"optimise": False}, "no back end": {"backend": "gpu"},
                                 "z80": {"cpu": "z80"}, "none.sched": {"schedule": "none.sched"}}.items():
            with self.assertRaisesRegex(uir.UsageError, message):
                uir.parse(CONV, **options)
        with self.assertRaisesRegex(uir.UsageError, "none.uir"):
            uir.load("none.uir")
        with self.assertRaisesRegex(uir.Rejected, "schedule"):
            uir.parse(CONV, schedule="uir-schedule 1\nunroll nothing.0\n").c()


class Compiling(CommandTest):
    def test_the_text_is_that_of_the_commands(self):
        Path("twice.uir").write_text("func twice %x\n  %y = add %x %x\n  return %y\n")
        doubling = "%in = load %x\n%signal = call twice %in"
        text = 'use "twice.uir"\n' + CONV.replace("%signal = load %x", doubling)
        Path("conv.uir").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
        Path("plain.sched").write_text("uir-schedule 1\n")
        for options, flags in (({}, ["-O"]), ({"optimize": False}, []),
                               ({"schedule": "plain.sched"}, ["--schedule", "plain.sched"]),
                               ({"relaxed_math": True}, ["-O", "--relaxed-math"])):
            kernel = uir.load("conv.uir", **options)
            self.assertEqual(kernel.c("f"), self.uirc("emit", "conv.uir", "--name", "f", *flags))
            self.assertEqual(kernel.cuda(), self.uirc("emit", "conv.uir", "--target", "cuda", *flags))
            self.assertEqual(kernel.lowered(), self.uirc("lower", "conv.uir", *flags))
        self.uirc("emit", "conv.uir", "--header", "conv.h")
        self.assertEqual(kernel.header(), Path("conv.h").read_text())

    def test_a_second_process_compiles_nothing_and_options_do_not_share_an_entry(self):
        Path("cc").write_text('#!/bin/sh\necho >>"$0.calls"\nexec clang "$@"\n')
        os.chmod("cc", 0o755)
        text = ("%x = param slot=0 dtype=f32 shape=[3]\n%y = param slot=1 dtype=f32 shape=[]\n%v = load %x\n"
                "%a = shrink %v 0 shape=[]\n%b = shrink %v 1 shape=[]\n%p = mul %a %a\n%s = add %p %b\n"
                "%done = store %y %s\n")
        code = ("import sys, uir; print(float(uir.parse(sys.argv[1], relaxed_math=len(sys.argv) > 2)"
                "([1 + 2**-12, -1 - 2**-11, 0])))")
        said = [self.call(sys.executable, "-c", code, text, *more, CC=os.path.abspath("cc")).stdout
                for more in ([], [], ["relaxed"], ["relaxed"])]
        self.assertEqual(list(map(float, said)), [0, 0, 2**-24, 2**-24])
        self.assertEqual(Path("cc.calls").read_text(), "\n\n")


class Running(unittest.TestCase):
    def test_python_runs_while_a_kernel_does(self):
        """The kernel counts, and another thread must see a count that is neither the first nor the last."""
        counter = uir.parse("%y = param slot=0 dtype=i32 shape=[1]\n%i = range 3000000\n%here = after %y %i\n"
                            "%write = store %here %i\n%done = end %write %i\n", backend="oracle")
        y, seen = np.zeros(1, np.int32), set()
        thread = threading.Thread(target=counter, args=[y])
        thread.start()
        while thread.is_alive():
            seen.add(int(y[0]))
        self.assertTrue(seen - {0, 2999999})

    def test_threads_share_a_kernel_from_its_first_call(self):
        kernel = uir.parse(adder("i32"))
        arrays = [np.full((1 + k % 3, 4), k, np.int32) for k in range(2000)]
        with ThreadPoolExecutor(8) as pool:
            for got, wanted in zip(pool.map(kernel, arrays), arrays):
                assert_same(got, wanted)

    def test_calls_leak_nothing(self):
        kernel, double = uir.parse(adder(size=FREE)), uir.jit(lambda x, by: x * by)
        x, y, tensor = normal(64, 64), np.zeros((3, 2), np.float32), torch.ones(2, 2)

        def resident_kib(rounds):
            for k in range(rounds):
                kernel(x[:1 + k % 64, :1 + k // 64 % 64])
                kernel(x[:2, :3], y=y.T)
                kernel(tensor)
                double(y, 2.0)
                with self.assertRaises(uir.UsageError):
                    kernel(y, y)
            gc.collect()
            return int(Path("/proc/self/statm").read_text().split()[1]) * 4

        before = resident_kib(5000)
        counts = [sys.getrefcount(each) for each in (x, y, tensor)]
        self.assertLess(resident_kib(20_000) - before, 1000)
        self.assertEqual([sys.getrefcount(each) for each in (x, y, tensor)], counts)


if __name__ == "__main__":
    unittest.main()
