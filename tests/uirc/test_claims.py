"""What uirc says of a program is true: its examples happen, and its figures are those that a run counts."""
import json
import re
import unittest
from pathlib import Path

from harness import UIRC, CommandTest

ROWS = """
%width = param slot=0 dtype=u8 shape=[]
%out = param slot=1 dtype=u8 shape=[4096]
%w8 = load %width
%w = cast %w8 dtype=i32
%y = range 4 kind=parallel
%row = mul %y %w
%x = range %w
%o = add %row %x
%to = shrink %out %o shape=[]
%put = store %to 1
%ex = end %put %x
%ey = end %ex %y
"""
BACKWARDS = """
%x = param slot=0 dtype=f32 shape=[68]
%y = param slot=1 dtype=f32 shape=[64]
%values = load %x
%root = sqrt %values
%taps = window %root shape=[5]
%sums = reduce %taps op=add axes=[1]
%backwards = flip %sums axes=[0]
%done = store %y %backwards
"""
SHARED = """
%x = param slot=0 dtype=f32 shape=[4]
%y = param slot=1 dtype=f32 shape=[4]
%z = param slot=2 dtype=f32 shape=[4]
%i = range 4
%x_i = shrink %x %i shape=[]
%y_i = shrink %y %i shape=[]
%z_i = shrink %z %i shape=[]
%v = load %x_i
%square = mul %v %v
%first = store %y_i %square
%later = after %x_i %first
%w = load %later
%again = mul %w %w
%more = add %again 1.0
%second = store %z_i %more
%both = group %first %second
%done = end %both %i
"""


class Examples(CommandTest):
    def error(self, text):
        Path("p.uir").write_text(text)
        return self.call(UIRC, "check", "p.uir", status=1).stderr

    def test_a_race_that_cannot_happen_gets_no_example(self):
        said = self.error(ROWS)
        self.assertIn("cannot rule them out", said)
        self.assertNotIn("with %", said)

    def test_the_example_of_a_real_race_happens(self):
        said = self.error(ROWS.replace("range %w", "range 8"))
        first, second = ({name: int(value) for name, value in re.findall(r"%(\w+) = (\d+)", line)}
                         for line in re.findall(r"= with (.*)", said))
        element = int(re.search(r"stores %out\[(\d+)\]", said)[1])
        self.assertNotEqual(first["y"], second["y"])
        self.assertEqual([each["y"] * first.get("w8", 0) + each["x"] for each in (first, second)],
                         [element] * 2)


class Windows(CommandTest):
    def figures(self, program, directives):
        """The oracle's loads of x, the elements of %root that explain counts, and the scratch."""
        Path("p.uir").write_text(program)
        Path("s.sched").write_text(f"uir-schedule 1\n{directives}\n")
        flags = ["p.uir", "--schedule", "s.sched"]
        counts = self.uirc("run", *flags, "--in", f"x={list(range(68))}", "--backend", "oracle", "--counts",
                           "--check")
        sheet = json.loads(self.uirc("explain", *flags, "--json"))
        elements = {stage["name"]: stage["elements"] for stage in sheet["stages"]}
        return int(re.search(r"^%x +(\d+)", counts, re.M)[1]), elements["%root"], sheet["scratch_bytes"]

    def test_a_window_slides_either_way_and_at_the_outer_loop_of_a_split(self):
        for program in (BACKWARDS, BACKWARDS.replace("axes=[0]", "axes=[]")):
            self.assertEqual(self.figures(program, "compute_at %root %done.0\nstore_root %root"),
                             (68, 68, 5 * 4))
            self.assertEqual(self.figures(program,
                                          "split %done.0 o i 8\ncompute_at %root o\nstore_root %root"),
                             (68, 68, 12 * 4))

    def test_a_peeled_copy_adds_no_storage(self):
        self.assertEqual(self.figures(BACKWARDS, "split %done.0 o i 10\ncompute_at %root o"),
                         (6 * 14 + 8, 6 * 14 + 8, 14 * 4))


class Sharing(CommandTest):
    def figures(self, program):
        """The loads that explain lists, and its bytes loaded and operations."""
        Path("p.uir").write_text(program)
        sheet = json.loads(self.uirc("explain", "p.uir", "--json"))
        [stage] = sheet["stages"]
        loads = [access["formula"] for access in sheet["accesses"] if access["kind"] == "load"]
        return loads, stage["bytes_loaded"], stage["operations"]

    def test_what_two_stores_share_counts_once(self):
        self.assertEqual(self.figures(SHARED), (["x[i]"], 4 * 4, 4 * 2))

    def test_it_counts_again_after_a_store_to_its_buffer(self):
        self.assertEqual(self.figures(SHARED.replace("store %y_i", "store %x_i")),
                         (["x[i]", "x[i]"], 2 * 4 * 4, 4 * 3))


if __name__ == "__main__":
    unittest.main()
