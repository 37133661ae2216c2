"""Packed fields and accumulates: errors, what the passes leave, and the examples against NumPy."""
import itertools
import re
import unittest
from pathlib import Path

import numpy as np

from harness import ROOT, UIRC, CommandTest

EXAMPLES = ROOT / "examples/layouts"
WAYS = ([], ["--backend", "c"], ["-O"], ["--backend", "cuda-sim", "-O"])
SHARED = """\
%x = param slot=0 dtype=u8 shape=[4096]
%words = param slot=1 dtype=u32 shape=[512]
%nibbles = unpack %words bits=4 dtype=u8
%i = range 4096 kind=parallel
%word = mod %i 512
%row = div %i 512
%jump = mul %word 8
%place = add %jump %row
%from = shrink %x %i shape=[]
%value = load %from
%to = shrink %nibbles %place shape=[]
%write = store %to %value
%loop = end %write %i
"""
CALLER = """\
#include "shared.c"
static uint8_t x[4096];
static uint32_t words[512];
int main(void) {
  memset(x, 5, sizeof x);
  return kernel(x, words);
}
"""


class Fields(CommandTest):
    def result(self, program, output, *flags, **inputs):
        np.savez("in.npz", **inputs)
        self.uirc("run", program, "--in", "in.npz", "--out", f"{output}=out.npy", *flags)
        return np.load("out.npy")

    def test_a_layout_that_cannot_be_is_an_error_at_its_line(self):
        for line, cause in [("field %x at=12 bits=5", "5 bits from bit 12 does not fit in the 16 bits"),
                            ("unpack %x bits=5", "fields of 5 bits do not fill the 16 bits"),
                            ("field %x at=0 bits=9 dtype=u8", "u8 cannot hold a field of 9 bits"),
                            ("field %x at=0 bits=9 dtype=f32", "needs scale="),
                            ("alloc dtype=u8 shape=[24] blocks=[[6], [4]]", "[4] do not nest in [6]"),
                            ("alloc dtype=u8 shape=[10] blocks=[[4]]", "[4] do not nest in [10]"),
                            ("active %x", "not a whole sparse buffer")]:
            Path("p.uir").write_text(f"%x = param slot=0 dtype=u16 shape=[4]\n%y = {line}\n")
            self.assertRegex(self.call(UIRC, "check", "p.uir", status=1).stderr,
                             rf"(?s)p\.uir:2:.*{re.escape(cause)}|{re.escape(cause)}.*p\.uir:2:")

    def test_stores_that_cover_a_word_leave_no_atomic_and_no_load_of_it(self):
        for flags in ([], ["-O"], ["-O", "--target", "cuda"]):
            text = self.uirc("lower", EXAMPLES / "rgb565.uir", "-D", "h=64", "-D", "w=256", *flags)
            self.assertNotIn("mask=", text)
            views = {"%packed"}
            for name, source in re.findall(r"(%\S+) = (?:shrink|after|reshape) (%\S+)", text):
                views |= {name} if source in views else set()
            self.assertFalse(views & set(re.findall(r"= load (%\S+)", text)))
            self.assertTrue(views & set(re.findall(r"= store (%\S+)", text)))

    def test_iterations_that_share_words_keep_their_atomics_and_do_not_race(self):
        Path("shared.uir").write_text(SHARED)
        self.assertRegex(self.uirc("lower", "shared.uir"), r"= store .* mask=")
        Path("caller.c").write_text(CALLER)
        source = self.uirc("emit", "shared.uir")
        unsafe = source.replace("__atomic_load_n((bits *)at, __ATOMIC_RELAXED)", "*at")
        self.assertNotEqual(unsafe, source)
        for text, status in ((source, 0), (unsafe, 66)):
            Path("shared.c").write_text(text)
            self.call("clang", "-O1", "-fopenmp", "-fsanitize=thread", "caller.c", "-o", "caller")
            self.call("./caller", status=status, OMP_NUM_THREADS="4",
                      TSAN_OPTIONS="ignore_noninstrumented_modules=1", UBSAN_OPTIONS="")

    def test_the_simulator_tells_atomics_from_plain_stores(self):
        Path("shared.uir").write_text(SHARED)
        source = self.uirc("emit", "shared.uir", "--target", "cuda")
        run = [UIRC, "run", "shared.uir", "--backend", "cuda-sim", "--source", "shared.cu"]
        Path("shared.cu").write_text(source)
        self.call(*run)
        Path("shared.cu").write_text(re.sub(r"uir_atomic\w+\(&(.*), (\w+), \w+\);", r"\1 |= \2;", source))
        self.assertIn("race", self.call(*run, status=1).stderr)

    def test_rgb565(self):
        picture = np.random.default_rng(0).integers(0, 256, (5, 37, 3), np.uint8)
        red, green, blue = picture.astype(np.uint16).transpose(2, 0, 1)
        for flags in WAYS:
            np.testing.assert_array_equal(
                self.result(EXAMPLES / "rgb565.uir", "packed", *flags, picture=picture),
                red >> 3 << 11 | green >> 2 << 5 | blue >> 3)

    def test_life_with_each_kind_of_edge(self):
        cells = np.random.default_rng(0).integers(0, 2, (9, 96), np.uint8)
        for mode, flags in itertools.product(("constant", "edge", "wrap", "reflect"), WAYS):
            text = (EXAMPLES / "life.uir").read_text()
            Path("life.uir").write_text(text.replace("after=[1, 1]", f"after=[1, 1] mode={mode}"))
            count = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1, mode), (3, 3)).sum((2, 3))
            now, wanted = (np.packbits(bits, axis=1, bitorder="little").view(np.uint32)
                           for bits in (cells, (count == 3) | (count == 4) & (cells == 1)))
            with self.subTest(mode=mode, flags=flags):
                np.testing.assert_array_equal(self.result("life.uir", "next", *flags, now=now), wanted)

    def test_a_product_with_weights_of_four_bits(self):
        random = np.random.default_rng(0)
        codes, x = random.integers(0, 16, (3, 4, 40, 8), np.uint32), random.integers(-9, 9, 96)
        scales = random.integers(1, 9, (3, 40)) / 4
        packed = (codes << 4 * np.arange(8, dtype=np.uint32)).sum(3, np.uint32, keepdims=True)
        wanted = np.einsum("bwnk,bwk,bn->n", codes - 8.0, x.reshape(3, 4, 8), scales)
        for flags in WAYS:
            np.testing.assert_array_equal(
                self.result(EXAMPLES / "matvec4.uir", "y", *flags, x=x.astype(np.float32), packed=packed,
                            scales=scales.astype(np.float32)), wanted)

    def test_a_gradient_passes_through_fixed_point_and_accumulate(self):
        Path("p.uir").write_text("""
            %x = param slot=0 dtype=f32 shape=[3]
            %y = param slot=1 dtype=f32 shape=[]
            %words = alloc dtype=u16 shape=[3]
            %fixed = field %words at=2 bits=8 dtype=f32 scale=0.25
            %all = load %x
            %put = store %fixed %all
            %ready = after %fixed %put
            %zero = store %y 0.0
            %sum = after %y %zero
            %i = range 3
            %one = shrink %ready %i shape=[]
            %v = load %one
            %square = mul %v %v
            %add = accumulate %sum %square op=add
            %loop = end %add %i""")
        self.uirc("grad", "p.uir", "--wrt", "x", "-o", "g.uir")
        got = self.result("g.uir", "d_x", x=np.float32([1.1, -0.6, 2]), d_y=np.float32(1))
        np.testing.assert_array_equal(got, [2, -1, 4])

    def test_a_float_scatter_keeps_its_order_on_any_number_of_threads(self):
        Path("p.uir").write_text("""
            %n = size 3000
            %rows = size 11 max=200
            %ids = param slot=0 dtype=i32 shape=[%n, 1]
            %terms = param slot=1 dtype=f32 shape=[%n, 256]
            %y = param slot=2 dtype=f32 shape=[%rows, 256]
            %raw = load %ids
            %last = sub %rows 1
            %row = clamp %raw 0 %last
            %column = iota shape=[256] axis=0
            %values = load %terms
            %sums = scatter %row %column %values shape=[%rows, 256] op=add
            %done = store %y %sums""")
        random = np.random.default_rng(0)
        ids = random.integers(0, 11, (3000, 1), np.int32)
        terms = (random.normal(size=(3000, 256)) * 10.0 ** random.integers(-4, 4, (3000, 1))).astype("f4")
        wanted = np.zeros((11, 256), np.float32)
        np.add.at(wanted, ids[:, 0], terms)
        Path("s.sched").write_text("uir-schedule 1\npartition %sums.r0 3\n")
        self.assertIn("partition %sums.r0", self.uirc("schedule", "p.uir", "--cpu", "avx2"))
        for flags, threads in itertools.product((["-O", "--cpu", "avx2"], ["--schedule", "s.sched"]), "127"):
            lowered = self.call(UIRC, "lower", "p.uir", *flags)
            self.assertEqual(lowered.stderr, "")
            self.assertRegex(lowered.stdout, r"_owner = range \S+ kind=parallel")
            self.env["OMP_NUM_THREADS"] = threads
            np.testing.assert_array_equal(
                self.result("p.uir", "y", "--backend", "c", *flags, ids=ids, terms=terms), wanted)
        Path("s.sched").write_text("uir-schedule 1\npartition %done.0 3\n")
        self.assertIn("must do nothing but fold",
                      self.call(UIRC, "lower", "p.uir", "--schedule", "s.sched", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
