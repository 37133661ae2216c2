"""Sparse buffers as users meet them: tables, the emitted handles, the debugger and the picture."""
import unittest
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from harness import ROOT, ExerciseTest

EXAMPLES = ROOT / "examples/layouts"
WAYS = ([], ["--backend", "c"], ["-O"], ["--backend", "cuda-sim"], ["--backend", "cuda-sim", "-O"])
MARKS = """\
%n = size 64
%grid = param slot=0 dtype=u16 shape=[%n, %n] blocks=[[16, 16], [2, 2]]
%low = field %grid at=0 bits=4
%high = field %grid at=4 bits=4 dtype=f32 scale=0.5
%a = shrink %low 1 3 shape=[]
%b = shrink %high 1 3 shape=[]
%first = store %a 5
%second = accumulate %b -1.5 op=add
%later = after %grid %first %second
%old = shrink %later 40 40 shape=[2, 2]
%gone = deactivate %old
"""
SPREAD = """\
%grid = param slot=0 dtype=i32 shape=[65536] blocks=[[256], [4]]
%i = range 40 kind=parallel
%at = mul %i 100
%cell = shrink %grid %at shape=[]
%write = store %cell %i
%loop = end %write %i
"""
STARVER = """\
#include <assert.h>
#include <stdlib.h>
static int left = 1 << 30;
static void* scarce(size_t count, size_t size) { return left-- > 0 ? calloc(count, size) : NULL; }
#define calloc scarce
#include "spread.c"
int main(void) {
  int32_t origins[41], leaves[41 * 4], outside = 65536, last = 65535, seven = 7;
  for (int budget = 0; budget < 40; budget++) {
    uir_sparse* grid = kernel_grid_make();
    left = budget;
    assert(kernel(grid) == 1);
    left = 1 << 30;
    assert(kernel_grid_list(grid, 0, NULL, NULL) <= budget);
    assert(kernel_grid_fill(grid, 1, &outside, &seven) == 2 && kernel_grid_fill(grid, 1, &last, &seven) == 0);
    assert(kernel(grid) == 0 && kernel_grid_list(grid, 41, origins, leaves) == 41);
    for (int k = 0; k < 40; k++) assert(origins[k] == 100 * k && leaves[4 * k] == k && !leaves[4 * k + 1]);
    assert(origins[40] == 65532 && leaves[163] == 7);
    kernel_grid_free(grid);
  }
  for (int budget = 0; budget < 2; budget++) {
    left = budget;
    assert(!kernel_grid_make());
  }
}
"""


def nonzero(path):
    return {(int(row), int(column)): value for row, column, value in np.loadtxt(path, delimiter=",") if value}


class Sparse(ExerciseTest):
    def test_heat_from_a_table_to_a_table(self):
        cells = {(0, 0): 8, (15, 16): 16, (15, 15): 32, (65535, 40000): 64}
        Path("now.csv").write_text("".join(f"{y},{x},{value}\n" for (y, x), value in cells.items()))
        wanted = Counter()
        for (y, x), value in cells.items():
            wanted.update({(y, x): value / 2})
            wanted.update({at: value / 8 for at in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1))})
        active = {(y // 16, x // 16) for y, x in cells}
        wanted = {at: value for at, value in wanted.items() if (at[0] // 16, at[1] // 16) in active}
        for flags in WAYS:
            self.uirc("run", EXAMPLES / "heat.uir", "--in", "now=now.csv", "--out", "next=table:next.csv",
                      *flags)
            self.assertEqual(nonzero("next.csv"), wanted, flags)
        Path("now.csv").write_text("0,0,1\n65536,0,1\n")
        self.refused(["run", EXAMPLES / "heat.uir", "--in", "now=now.csv"], "65536", "row 2")

    def test_a_table_and_dense_data_may_come_from_a_pipe(self):
        Path("p.uir").write_text("%x = param slot=0 dtype=f32 shape=[4] blocks=[[2]]\n"
                                 "%y = param slot=1 dtype=f32 shape=[4]\n%v = load %x\n%s = store %y %v\n")
        for text in ("1,0.1\n3,5\n", "0,0.1,0,5\n"):
            self.assertEqual(self.uirc("run", "p.uir", "--in", "x=-", stdin=text),
                             "y = [0.0, 0.1, 0.0, 5.0]\n")

    def test_particles_to_a_grid_and_back(self):
        for flags in WAYS:
            self.uirc("run", EXAMPLES / "particles.uir", "--in", "positions=[[15.5, 1023.25], [16, 1024]]",
                      "--out", "grid=table:grid.csv", "--out", "density=density.npy", *flags)
            self.assertEqual(nonzero("grid.csv"),
                             {(15, 1023): 0.375, (15, 1024): 0.125, (16, 1023): 0.375, (16, 1024): 1.125})
            self.assertEqual(list(np.load("density.npy")), [2 * 0.375 ** 2 + 0.125 * 1.25, 1.125])

    def test_running_out_of_memory_leaks_nothing_and_leaves_the_handle_usable(self):
        Path("spread.uir").write_text(SPREAD)
        Path("starver.c").write_text(STARVER)
        for flags in ([], ["-O"]):
            self.uirc("emit", "spread.uir", "-o", "spread.c", *flags)
            self.call("gcc", "-fsanitize=address,undefined", "starver.c", "-o", "starver")
            self.call("./starver")

    def test_the_debugger_follows_fields_and_leaves(self):
        Path("p.uir").write_text(MARKS)
        Path("grid.csv").write_text("41,41,9\n1,3,256\n")
        for size in ("n=64", "n=1048576"):
            Path("p.uir").write_text(MARKS if size == "n=64" else MARKS.replace("[16, 16]", "[1024, 1024]"))
            text = self.uirc("debug", "p.uir", "-D", size, "--in", "grid=table:grid.csv",
                             stdin="step\n" * 16 + "print %b\nprint grid[1, 3]\nprint grid[41, 41]\n")
            for said in ("grid[1, 3] <- 261, with 5 in bits 0 to 3\n", "with -1.5 in bits 4 to 7",
                         "grid[41, 41] <- 0, and its leaf is gone", "%b = -1.5", "grid[41, 41] = 0",
                         f"grid[1, 3] = {256 + 0xd5}"):
                self.assertIn(said, text)

    def test_the_picture_has_the_fields_and_the_leaves_that_the_run_leaves(self):
        Path("p.uir").write_text(MARKS)
        Path("grid.csv").write_text("41,41,9\n50,2,1\n52,2,1\n")
        picture = self.uirc("draw", "p.uir", "--view", "layout", "--in", "grid=table:grid.csv")
        texts = [text.text for text in ElementTree.fromstring(picture).iter() if text.tag.endswith("text")]
        self.assertEqual(texts[texts.index("root") + 1:texts.index("where the leaves are")],
                         ["2 active nodes of [16, 16]", "[0, 0]", "[48, 0]",
                          "3 active leaves of [2, 2]", "[0, 2]", "[50, 2]", "[52, 2]"])
        self.assertIn("%high is bits 4 to 7, signed, in steps of 0.5", texts)
        self.refused(["draw", self.copier("f32", "[2]"), "--view", "layout"], "no layout to draw")

    def test_a_sparse_alloc_does_not_slip_past_an_exercises_limit_on_memory(self):
        self.start("uir")
        text = Path("task/solution.uir").read_text() + "%hoard = alloc dtype=u8 shape=[64] blocks=[[8]]\n"
        self.assertIn("has blocks=", str(self.report(text)))


if __name__ == "__main__":
    unittest.main()
