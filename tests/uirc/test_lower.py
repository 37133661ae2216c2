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

    def test_watching_the_standard_pipeline_leaves_its_result_as_it_is(self):
        listed = [line.split()[0] for line in self.uirc("lower", "--list-passes").splitlines()]
        for flags in ([], ["-O"], ["-O", "--target", "cuda"]):
            watched = self.call(UIRC, "lower", *BLUR, *flags, "--time-each")
            self.assertEqual(watched.stdout, self.uirc("lower", *BLUR, *flags))
            ran = re.findall(r"^# after (\w+), \d+\.\d\d ms$", watched.stderr, re.MULTILINE)
            self.assertGreaterEqual(len(ran), 2)
            self.assertEqual(ran, [name for name in listed if name in ran])

    def test_the_passes_that_ran_can_be_chosen_by_name(self):
        watched = self.call(UIRC, "lower", *BLUR, "-O", "--verify-each")
        ran = ",".join(re.findall(r"^# after (\w+), verified$", watched.stderr, re.MULTILINE))
        self.assertEqual(self.uirc("lower", *BLUR, "--passes", ran), self.uirc("lower", *BLUR, "-O"))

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
