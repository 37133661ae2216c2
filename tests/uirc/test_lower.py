"""uirc lower, a pass at a time."""
import re
import unittest
from pathlib import Path

from harness import UIRC, WORKLOADS, CommandTest

TWICE = """%y = param slot=0 dtype=i32 shape=[2]
%i = range 2 kind=unroll
%at = shrink %y %i shape=[]
%write = store %at %i
%loop = end %write %i
"""
BLUR = [WORKLOADS / "blur3.uir", "-D", "h=20", "-D", "w=40"]


class Passes(CommandTest):
    def report(self, *flags):
        Path("twice.uir").write_text(TWICE)
        return self.call(UIRC, "lower", "twice.uir", *flags)

    def test_every_pass_is_shown_and_watching_changes_nothing(self):
        listed = {line.split()[0] for line in self.uirc("lower", "--list-passes").splitlines()}
        shown = {"remove_dead_values"}  # which runs only by name
        layouts = WORKLOADS.parent / "layouts"
        for words in (BLUR, [*BLUR, "-O", "--relaxed-math"], [*BLUR, "-O", "--target", "cuda"],
                      [layouts / "rgb565.uir", "-O"], [layouts / "heat.uir", "-O"],
                      [WORKLOADS / "histeq.uir"]):
            watched = self.call(UIRC, "lower", *words, "--diff-each")
            self.assertEqual(watched.stdout, self.uirc("lower", *words))
            shown |= set(re.findall(r"^# after (\w+)", watched.stderr, re.MULTILINE))
        self.assertEqual(shown, listed)

    def test_the_passes_that_ran_can_be_chosen_by_name(self):
        watched = self.call(UIRC, "lower", *BLUR, "-O", "--verify-each")
        ran = re.findall(r"^# after (\w+), verified$", watched.stderr, re.MULTILINE)
        chosen = ",".join(["auto_schedule", *ran[ran.index("share_buffers"):]])
        self.assertEqual(self.uirc("lower", *BLUR, "--passes", chosen), self.uirc("lower", *BLUR, "-O"))
        self.refused(["lower", *BLUR, "--passes", "block_sums"], "it is a step of lower")

    def test_print_and_diff(self):
        done = self.report("--passes", "unroll_loops", "--print-each")
        self.assertEqual(done.stderr, "# after unroll_loops\n" + done.stdout)
        self.assertEqual(self.uirc("run", "-", stdin=done.stdout), "y = [0, 1]\n")
        changes = self.report("--passes", "unroll_loops,peel_borders", "--diff-each").stderr
        self.assertIn("\n-%i = range 2 kind=unroll\n", changes)
        self.assertEqual(len(re.findall(r"^\+.* = store ", changes, re.MULTILINE)), 2)
        self.assertTrue(changes.endswith("# after peel_borders, no change\n"), changes)

    def test_refusals(self):
        self.refused(["lower", *BLUR, "--passes", "lower,unroll_loop"], "did you mean unroll_loops?")
        self.refused(["lower", *BLUR, "--passes", "apply_schedule"], "needs a --schedule")
        self.refused(["lower"], "FILE is required")
        Path("bad.sched").write_text("uir-schedule 1\n\nparallel %nothing\n")
        done = self.call(UIRC, "lower", *BLUR, "--schedule", "bad.sched", "--diff-each", status=1)
        self.assertIn("bad.sched:3", done.stderr)


if __name__ == "__main__":
    unittest.main()
