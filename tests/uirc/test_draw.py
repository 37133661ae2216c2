"""uirc draw. Usage: test_draw.py PATH_TO_UIRC"""
import json
import unittest
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from harness import WORKLOADS, CommandTest

SVG = "{http://www.w3.org/2000/svg}"
BLUR = [WORKLOADS / "blur3.uir", "-D", "h=8", "-D", "w=6"]
VIEWS = ("stages", "loops", "access")


def chain(length):
    """A program in which each stage sums pairs of the one before."""
    lines = [f"%x = param slot=0 dtype=i32 shape=[{length + 1}]", "%y = param slot=1 dtype=i32 shape=[1]",
             "%s0 = load %x"]
    for k in range(1, length + 1):
        lines += [f"%w{k} = window %s{k - 1} shape=[2]", f"%s{k} = reduce %w{k} op=add axes=[1]"]
    return "\n".join([*lines, f"%done = store %y %s{length}\n"])


class Draw(CommandTest):
    def draw(self, *words, schedule=None):
        """The picture's texts, and its description."""
        if schedule:
            Path("s.sched").write_text(f"uir-schedule 1\n{schedule}\n")
            words += ("--schedule", "s.sched")
        self.picture = ElementTree.fromstring(self.uirc("draw", *words))
        return [text.text for text in self.picture.iter(SVG + "text")], self.picture.find(SVG + "desc").text

    def test_stages_say_what_is_fused_read_held_and_repeated(self):
        texts, description = self.draw(*BLUR, schedule="compute_at %blur_x %done.0")
        self.assertIn("%blur_x; f32 [10, 6]; pad, window, reduce, mul; computed at %done.0", description)
        self.assertIn("holds [3, 6] at a time", texts)
        self.assertIn(f"computed {8 * 3 / 10:.2f} times", texts)
        self.assertIn("reads %blur_x (3 an element)", description)
        texts, description = self.draw(*BLUR, schedule="inline %blur_x")
        self.assertNotIn("%blur_x", texts)
        self.assertIn("reads %a (9 an element)", description)

    def test_stages_of_a_program_of_loops_are_its_buffers(self):
        _, description = self.draw(WORKLOADS / "loops/conv1d.uir")
        self.assertEqual((description.count("INPUT"), description.count("OUTPUT")), (2, 1))
        self.assertRegex(description, r"OUTPUT.*reads %\w+ and %\w+\.$")

    def test_loops_are_those_that_explain_prints(self):
        flags = [WORKLOADS / "matmul.uir", "-O", "--cpu", "avx2"]
        texts, description = self.draw(*flags, "--view", "loops")
        self.assertIn("parallel", texts)
        for line in json.loads(self.uirc("explain", *flags, "--json"))["loops"].splitlines():
            depth = (len(line) - len(line.lstrip())) // 2 + 1
            self.assertIn(f"At depth {depth}: {line.strip()}.", description)

    def test_a_corner_counts_the_repeated_edge(self):
        texts, _ = self.draw(*BLUR, "--element", "out[0, 0]", schedule="inline %blur_x")
        counts = Counter(text for text in texts if text.isdigit())
        self.assertEqual(counts - Counter("1"), Counter("4221"))  # the key has a 1 too

    def test_a_ring_is_drawn_at_its_place_in_the_whole_stage(self):
        ring = "compute_at %blur_x %done.0\nstore_root %blur_x"
        for schedule in (ring, ring + "\nreorder_storage %blur_x 1 0"):
            _, description = self.draw(*BLUR, "--element", "out[4, 2]", schedule=schedule)
            self.assertIn("it gives 3 elements, from blur_x[4, 2] to blur_x[6, 2]; "
                          f"no longer held: {4 * 6}; not computed yet: {3 * 6}.", description)
            self.assertIn("it gives 9 elements, from a[3, 1] to a[5, 3].", description)

    def test_an_index_from_data_follows_the_input(self):
        Path("pick.uir").write_text("%t = param slot=0 dtype=i32 shape=[256]\n"
                                    "%i = param slot=1 dtype=u8 shape=[1]\n"
                                    "%y = param slot=2 dtype=i32 shape=[1]\n%table = load %t\n"
                                    "%index = load %i\n%found = gather %table %index\n"
                                    "%done = store %y %found\n")
        self.assertIn("from t[77] to t[77]", self.draw("pick.uir", "--view", "access", "--in", "i=[77]")[1])

    def test_a_file_name_stays_text_and_nothing_else_is_needed(self):
        name = "<script>&\"\x01.uir"
        Path(name).write_text(chain(2))
        for view in VIEWS:
            texts, description = self.draw(name, "--view", view)
            self.assertIn("<script>&\"\ufffd.uir", texts)
            self.assertIn("<script>", self.picture.find(SVG + "title").text)
            self.assertRegex(description, r"\by\b")
            self.assertEqual({node.tag.removeprefix(SVG) for node in self.picture.iter()} -
                             {"svg", "title", "desc", "style", "g", "rect", "path", "text"}, set())

    def test_a_large_program_is_cut_short_and_says_so(self):
        Path("long.uir").write_text(chain(70))
        schedule = "\n".join(f"compute_root %s{k}" for k in range(1, 70))
        self.assertIn(f"Not drawn: {71 - 60} later buffers.", self.draw("long.uir", schedule=schedule)[0])
        self.assertLess(float(self.picture.get("width")), 600)
        texts, _ = self.draw("long.uir", "--view", "loops", schedule=schedule)
        self.assertTrue(any(text.startswith(f"Not drawn: {3 * 70} statements and") for text in texts))

    def test_refusals_name_their_cause_and_keep_the_old_file(self):
        Path("old.svg").write_text("old")
        access = ["--view", "access", "-o", "old.svg"]
        self.refused(["draw", BLUR[0], "-D", "h=200", "-D", "w=100", *access], "too large", "-D", "h=200",
                     status=1)
        self.refused(["draw", *BLUR, "--element", "out[8, 0]", *access], "no element", "[8, 6]")
        self.refused(["draw", *BLUR, "--element", "a[0, 0]", *access], "never stores to a[0, 0]")
        self.refused(["draw", *BLUR, "--element", "out[0, 0]", "--view", "loops"], "--view access")
        self.refused(["draw", *BLUR, "-o", "blur.png"], ".svg")
        self.assertEqual(Path("old.svg").read_text(), "old")


if __name__ == "__main__":
    unittest.main()
