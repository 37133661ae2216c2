"""Gathers of neighbouring elements, which a vector loop fetches with one load for each lane."""
import subprocess
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest

DTYPES = {"u8": ("uint8_t", np.uint8), "i16": ("int16_t", np.int16), "f32": ("float", np.float32),
          "f64": ("double", np.float64)}
COUNT = 32  # of lookups


def lookups(dtype, steps):
    """y[n, i] = x[at[i] + steps[n]]."""
    text = (f"%x = param slot=0 dtype={dtype} shape=[265]\n%at = param slot=1 dtype=u8 shape=[{COUNT}]\n"
            f"%y = param slot=2 dtype={dtype} shape=[{len(steps)}, {COUNT}]\n%i = range {COUNT}\n"
            "%place = shrink %at %i shape=[]\n%byte = load %place\n%first = cast %byte dtype=i32\n")
    for n, step in enumerate(steps):
        text += (f"%j{n} = add %first {step}\n%from{n} = shrink %x %j{n} shape=[]\n%v{n} = load %from{n}\n"
                 f"%to{n} = shrink %y {n} %i shape=[]\n%s{n} = store %to{n} %v{n}\n")
    stores = " ".join(f"%s{n}" for n in range(len(steps)))
    return text + f"%all = group {stores}\n%e = end %all %i\n"


class Runs(CommandTest):
    def emitted(self, program, lanes):
        Path("gather.uir").write_text(program)
        Path("vectors.sched").write_text(f"uir-schedule 1\nvectorize %i {lanes}\n")
        return self.uirc("emit", "gather.uir", "--schedule", "vectors.sched", "--cpu", "avx512")

    def test_each_lane_gets_its_own_neighbours_and_reads_nothing_beyond_them(self):
        steps = [2, 0, 6, 1, 3, 4, 5, 9]  # out of order, seven in a row, and one apart
        random = np.random.default_rng(1)
        at = random.integers(0, 256, COUNT, np.uint8)
        at[[3, 17]] = 0, 255
        for dtype, (c_type, numpy_type) in DTYPES.items():
            x = random.permutation(265).astype(numpy_type)
            program = lookups(dtype, steps)
            for lanes, compiler in ((2, "gcc"), (4, "clang"), (8, "gcc"), (16, "clang"), (32, "gcc")):
                with self.subTest(dtype=dtype, lanes=lanes):
                    kernel = self.emitted(program, lanes)
                    self.assertIn("_run[", kernel)
                    Path("gather.c").write_text(kernel + f"""#include <stdio.h>
                        int main(void) {{
                          {c_type} x[265], y[{len(steps) * COUNT}];
                          uint8_t at[{COUNT}];
                          return !fread(x, sizeof x, 1, stdin) || !fread(at, sizeof at, 1, stdin) ||
                                 kernel(x, at, y) || !fwrite(y, sizeof y, 1, stdout);
                        }}""")
                    self.call(compiler, "-std=c11", "-Wall", "-Wextra", "-Werror", "-fsanitize=address",
                              "gather.c", "-o", "gather")
                    got = subprocess.check_output(["./gather"], input=x.tobytes() + at.tobytes())
                    self.assertEqual(got, x[at + np.array(steps)[:, None]].tobytes())

    def test_a_neighbour_that_is_stored_first_is_not_fetched_early(self):
        self.emitted("""
            %x = param slot=0 dtype=i32 shape=[4, 3]
            %at = param slot=1 dtype=i32 shape=[4]
            %y = param slot=2 dtype=i32 shape=[4]
            %i = range 4
            %place = shrink %at %i shape=[]
            %any = load %place
            %j = and %any 1
            %k = add %j 1
            %left = shrink %x %i %j shape=[]
            %before = load %left
            %last = shrink %x %i 2 shape=[]
            %raised = add %before 1
            %write = store %last %raised
            %right = shrink %x %i %k shape=[]
            %again = after %right %write
            %later = load %again
            %to = shrink %y %i shape=[]
            %s = store %to %later
            %e = end %s %i""", 4)
        printed = self.uirc("run", "gather.uir", "--schedule", "vectors.sched", "--backend", "c",
                            "--in", "x=[[10, 20, 0], [30, 40, 0], [50, 60, 0], [70, 80, 0]]",
                            "--in", "at=[0, 1, 1, 0]")
        self.assertIn("[20, 41, 61, 80]", printed)


if __name__ == "__main__":
    unittest.main()
