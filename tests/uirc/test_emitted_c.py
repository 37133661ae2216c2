"""Emitted C and its header, built into another program."""
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np

from harness import UIRC, WORKLOADS, CommandTest

CALLER = Path(__file__).resolve().with_name("caller.c")
STRIPS = """uir-schedule 1
split %done.0 strip row 16 tail=guard
parallel strip
vectorize %done.1 8
compute_at %blur_x row
store_at %blur_x strip
vectorize %blur_x.1 8
stream %out
"""


def blurred(image):
    third = np.float32(1) / np.float32(3)
    padded = np.pad(image, 1, "edge")
    across = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) * third
    return (across[:-2] + across[1:-1] + across[2:]) * third


class Shipping(CommandTest):
    def setUp(self):
        super().setUp()
        Path("strips.sched").write_text(STRIPS)
        self.uirc("emit", WORKLOADS / "blur3.uir", "-D", "h=201", "-D", "w=67", "--schedule", "strips.sched",
                  "--name", "blur", "-o", "blur.c", "--header", "blur.h")

    def test_any_compiler_and_thread_count_give_the_same_bits(self):
        image = np.random.default_rng(1).random((201, 67), np.float32)
        for compiler in ("clang", "gcc"):
            for flags in (["-O0"], ["-O3", "-march=native", "-fopenmp"]):
                self.call(compiler, "-std=c11", "-Wall", "-Wextra", "-Werror", *flags, "-I.", CALLER,
                          "blur.c", "-pthread", "-lm", "-o", "caller")
                for threads in ("1", "2", "3", "17"):
                    with self.subTest(compiler=compiler, flags=flags, threads=threads):
                        got = subprocess.check_output(["./caller"], input=image.tobytes(),
                                                      env=self.env | {"OMP_NUM_THREADS": threads})
                        self.assertTrue(got == blurred(image).tobytes() * 2)

    def test_the_header_links_from_cpp(self):
        Path("user.cpp").write_text('#include "blur.h"\nint main() { auto *volatile f = blur; return !f; }')
        self.call("gcc", "-c", "blur.c")
        self.call("g++", "-Wall", "-Wextra", "-Werror", "user.cpp", "blur.o", "-o", "user")
        self.call("./user")


class Scatters(CommandTest):
    """Each iteration stores the positive values of its column, so an element keeps the last that it gets."""
    PROGRAM = """%x = param slot=0 dtype=u8 shape=[64]
%v = param slot=1 dtype=i32 shape=[3, 64]
%y = param slot=2 dtype=i32 shape=[256]
%i = range 64
%from = shrink %x %i shape=[]
%byte = load %from
%place = {}
%to = shrink %y %place shape=[]
%k = range 3
%cell = shrink %v %k %i shape=[]
%value = load %cell
%gate = cmplt 0 %value
%stored = store %to %value %gate
%inner = end %stored %k
%done = end %inner %i
"""
    MAIN = """#include <stdio.h>
        int main(void) {
          static uint8_t x[64];
          static int32_t v[3 * 64], y[256];
          if (!fread(x, sizeof x, 1, stdin) || !fread(v, sizeof v, 1, stdin) || kernel(x, v, y)) return 1;
          fwrite(y, sizeof y, 1, stdout);
        }"""

    def emitted(self, place):
        Path("scatter.uir").write_text(self.PROGRAM.format(place))
        return self.uirc("emit", "scatter.uir")

    def test_clang_keeps_the_order_of_stores_to_one_element(self):
        x = [i // 4 for i in range(64)]
        v = np.random.default_rng(0).integers(-99, 99, (3, 64), np.int32)
        for place, places in (("cast %byte dtype=i32", x), ("div %i 2", [i // 2 for i in range(64)])):
            wanted = [0] * 256
            for i, k in zip(*np.nonzero(v.T > 0)):
                wanted[places[i]] = v[k, i]
            Path("scatter.c").write_text(self.emitted(place) + self.MAIN)
            # Whether Clang finds it worth vectorizing depends on the CPU, so it is also told to.
            for flags in (["-march=native"], ["-mllvm", "-force-vector-width=4"]):
                with self.subTest(place, flags=flags):
                    self.call("clang", "-O2", "-Werror", *flags, "scatter.c", "-o", "scatter")
                    got = subprocess.check_output(["./scatter"], input=bytes(x) + v.tobytes())
                    self.assertEqual(np.frombuffer(got, np.int32).tolist(), wanted)

    def test_a_loop_that_does_not_scatter_is_left_to_the_compiler(self):
        self.assertNotIn("UIR_IN_ORDER", self.emitted("mul %i 3"))


class Edges(CommandTest):
    def test_a_strided_vector_load_reads_nothing_past_its_last_lane(self):
        Path("vectors.sched").write_text("uir-schedule 1\nvectorize %i\n")
        for stride in (2, 3, 4):
            with self.subTest(stride=stride):
                length = 7 * stride + 1
                Path("pick.uir").write_text(
                    f"%x = param slot=0 dtype=i32 shape=[{length}]\n%y = param slot=1 dtype=i32 shape=[8]\n"
                    f"%i = range 8\n%j = mul %i {stride}\n%from = shrink %x %j shape=[]\n%v = load %from\n"
                    "%to = shrink %y %i shape=[]\n%s = store %to %v\n%e = end %s %i\n")
                kernel = self.uirc("emit", "pick.uir", "--schedule", "vectors.sched", "--cpu", "avx2")
                self.assertIn("__builtin_shufflevector", kernel)
                Path("pick.c").write_text(kernel + f"""#include <stdio.h>
                    int main(void) {{
                      int32_t x[{length}], y[8];
                      for (int k = 0; k < {length}; k++) x[k] = k;
                      if (kernel(x, y)) return 1;
                      for (int k = 0; k < 8; k++) printf("%d\\n", y[k]);
                    }}""")
                self.call("clang", "-fsanitize=address", "pick.c", "-o", "pick")
                self.assertEqual(self.call("./pick").stdout.split(), [str(stride * k) for k in range(8)])

    def test_a_table_that_only_a_vector_of_literals_reads_draws_no_warning(self):
        Path("vectors.sched").write_text("uir-schedule 1\nvectorize %i\n")
        Path("table.uir").write_text(
            "%y = param slot=0 dtype=i32 shape=[4]\n%table = const [3, 1, 4, 1]\n%i = range 4\n"
            "%v = shrink %table %i shape=[]\n%to = shrink %y %i shape=[]\n"
            "%s = store %to %v\n%e = end %s %i\n")
        self.uirc("emit", "table.uir", "--schedule", "vectors.sched", "--cpu", "avx2", "-o", "table.c")
        self.assertIn("4 lanes at once", Path("table.c").read_text())
        for compiler in ("clang", "gcc"):
            self.call(compiler, "-std=c11", "-Wall", "-Wextra", "-Werror", "-c", "table.c")

    def agrees_under_both_compilers(self, dtype, statements, x, expected):
        Path("ops.uir").write_text(
            f"%x = param slot=0 dtype={dtype} shape=[{len(x)}]\n"
            f"%y = param slot=1 dtype={dtype} shape=[{len(x)}]\n"
            f"%v = load %x\n{statements}\n%done = store %y %w\n")
        np.save("x.npy", x)
        for compiler in ("clang", "gcc"):
            self.call(UIRC, "run", "ops.uir", "-O", "--backend", "c", "--in", "x=x.npy", "--out", "y=y.npy",
                      CC=compiler)
            np.testing.assert_array_equal(np.load("y.npy"), expected, f"{statements} under {compiler}")

    def test_the_instructions_that_gcc_is_told_to_use(self):
        reals = np.tile([0.5, 1.5, 2.5, -0.5, -1.5, -2.7, 2.7, 1e20, np.inf, np.nan, 0, 9], 8)
        for op, function in (("round", np.rint), ("floor", np.floor), ("ceil", np.ceil), ("trunc", np.trunc),
                             ("sqrt", np.sqrt)):
            for dtype, x in (("f32", reals.astype(np.float32)), ("f64", reals)):
                with np.errstate(invalid="ignore"):
                    self.agrees_under_both_compilers(dtype, f"%w = {op} %v", x, function(x))
        for dtype in ("i8", "u8", "i16", "u16", "i32", "u32"):
            x = np.frombuffer(np.random.default_rng(1).bytes(512), f"{dtype[0]}{int(dtype[1:]) // 8}")
            self.agrees_under_both_compilers(
                dtype, "%u = flip %v axes=[0]\n%high = max %u %v\n%low = min %u %v\n%w = sub %high %low", x,
                np.maximum(x, x[::-1]) - np.minimum(x, x[::-1]))
        self.uirc("emit", "ops.uir", "-O", "--cpu", "avx2", "-o", "ops.c")
        self.assertNotIn("vpcmp", self.call("gcc", "-O2", "-mavx2", "-S", "ops.c", "-o", "-").stdout)

    def test_equal_layers_share_their_code_and_their_scratch(self):
        def emitted(layers):
            lines = ["use std", "%x = param slot=0 dtype=f32 shape=[512, 64]",
                     "%y = param slot=1 dtype=f32 shape=[512, 64]", "%h0 = load %x"]
            for k in range(layers):
                lines += [f"%w{k} = param slot={k + 2} dtype=f32 shape=[64, 64]", f"%v{k} = load %w{k}",
                          f"%p{k} = call matmul %h{k} %v{k}", f"%h{k + 1} = call softmax %p{k}"]
            Path("layers.uir").write_text("\n".join([*lines, f"%done = store %y %h{layers}\n"]))
            text = self.uirc("emit", "layers.uir", "-O", "--cpu", "avx2")
            return text.count("for ("), re.search(r"malloc.*", text)[0]

        self.assertEqual(emitted(12), emitted(60))


if __name__ == "__main__":
    unittest.main()
