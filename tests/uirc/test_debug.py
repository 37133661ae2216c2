"""Transcripts of uirc debug. Step numbers and values are worked out from the programs, not from uirc.

Usage: test_debug.py PATH_TO_UIRC
"""
import os
import pty
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

UIRC = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]

# Each statement needs the one before, so iteration i takes steps 6i + 1 to 6i + 6, in the order of the lines.
SQUARES = """\
%x = param slot=0 dtype=i32 shape=[3]
%i = range 3
%cell = shrink %x %i shape=[]  # a comment
%old = load %cell
%new = mul %old %old
%small = cmplt %new 20
%write = store %cell %new %small
%all = end %write %i
"""
PAIRS = """\
%x = param slot=0 dtype=i32 shape=[2, 3]
%y = param slot=1 dtype=i32 shape=[2, 3]
%v = load %x
%p = pad %v before=[0, 1] after=[0, 0]
%w = window %p shape=[2]
%s = reduce %w op=add axes=[2]
%done = store %y %s
"""
SCRATCH = """\
%y = param slot=0 dtype=i32 shape=[]
%i = range 2
%t = alloc %i dtype=i32 shape=[]
%put = store %t 7
%t1 = after %t %put
%v = load %t1
%write = store %y %v
%all = end %write %i
"""
X = ("--in", "x=[2, 5, 3]")


class Debug(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name) / "p.uir"

    def debug(self, program, commands, *flags):
        self.file.write_text(program)
        return subprocess.run([UIRC, "debug", self.file, *flags], input=commands, text=True,
                              capture_output=True, timeout=300)

    def transcript(self, program, flags, text):
        """Lines that start with "> " are commands, and the others are all that is printed."""
        lines = textwrap.dedent(text).splitlines(keepends=True)
        done = self.debug(program, "".join(line[2:] for line in lines if line.startswith("> ")), *flags)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout, "".join(line for line in lines if not line.startswith("> ")))

    def test_steps_both_ways_and_stops_at_the_ends(self):
        self.transcript(SQUARES, X, """\
            Recorded 18 steps.
            > print new
            %new has not run yet
            > step 3
            step 3 [i=0], line 4: %old = load %cell
              %old = 2 from x[0]
            > next
            step 6 [i=0], line 7: %write = store %cell %new %small
              x[0] <- 4
            > p x
            x = [4, 5, 3]
            > back  # undoes the store
            step 5 [i=0], line 6: %small = cmplt %new 20
              %small = true
            > p x
            x = [2, 5, 3]
            > goto 12
            step 12 [i=1], line 7: %write = store %cell %new %small
              x[1] <- 25, masked: the gate is shut
            > s
            step 13 [i=2], line 2: %i = range 3
              %i = 2
            > p %new
            %new = 25  (from an earlier iteration, at step 10)
            > s 100
            step 18 [i=2], line 7: %write = store %cell %new %small
              x[2] <- 9
            The run ends here.
            > p x
            x = [4, 5, 9]
            > u 100
            step 0: nothing has run yet
            > quit
            > step
            """)

    def test_breakpoints_on_lines_and_elements(self):
        self.transcript(SQUARES, X, """\
            Recorded 18 steps.
            > break x
            Breakpoint 1: x (2 stops in the run)
            > break 5 if old=5
            Breakpoint 2: 5 if old=5 (1 stop in the run)
            > break read x[2]
            Breakpoint 3: read x[2] (1 stop in the run)
            > c
            Breakpoint 1, step 6 [i=0], line 7: %write = store %cell %new %small
              x[0] <- 4
            > c
            Breakpoint 2, step 10 [i=1], line 5: %new = mul %old %old
              %new = 25
            > c
            Breakpoint 3, step 15 [i=2], line 4: %old = load %cell
              %old = 3 from x[2]
            > delete 2
            > reverse
            Breakpoint 1, step 6 [i=0], line 7: %write = store %cell %new %small
              x[0] <- 4
            > reverse
            step 0: nothing has run yet
            > delete
            > break
            There are no breakpoints.
            """)

    def test_who_wrote_it(self):
        self.transcript(SQUARES, X, """\
            Recorded 18 steps.
            > g 14
            step 14 [i=2], line 3: %cell = shrink %x %i shape=[]
              %cell is x[2]
            > who x[0]
            x[0] = 4, written at step 6 [i=0], line 7: %write = store %cell %new %small
              x[0] <- 4
            > who x[1]
            x[1] = 5, as at the start
            > who %cell
            x[2] = 3, as at the start
            The next write is at step 18.
            """)

    def test_the_listing_has_only_this_iterations_values(self):
        lines = self.debug(SQUARES, "g 9\nlist 1\n", *X).stdout.splitlines()[3:]
        self.assertEqual([" ".join(line.split()) for line in lines], [
            "3 %cell = shrink %x %i shape=[] x[1]", "> 4 %old = load %cell 5", "5 %new = mul %old %old"])

    def test_an_alloc_starts_afresh(self):
        self.transcript(SCRATCH, (), """\
            Recorded 10 steps.
            > g 7
            step 7 [i=1], line 3: %t = alloc %i dtype=i32 shape=[]
              t starts afresh, all zeros
            > p t
            t = 0
            > back
            step 6 [i=1], line 2: %i = range 2
              %i = 1
            > p t
            t = 7
            """)

    def test_a_tensor_program(self):
        self.transcript(PAIRS, ("--in", "x=[[1, 2, 3], [40, 50, 60]]"), """\
            Recorded 10 steps.
            > break y[1]
            Breakpoint 1: y[1] (3 stops in the run)
            > c
            Breakpoint 1, step 8, line 7: %done = store %y %s
              y[1, 0] <- 40
            > window
            2 reads, 1 masked
              x[1, 0]
              %p[1, 0]  masked
            > print y
            y: i32 [2, 3]
               1  3  5
              40  0  0
            > print w[1, 2]
            w[1, 2] = [50, 60]
            > contributors y[0, 2]
            y[0, 2] is made from 2 input elements
              x[0, 1]  once
              x[0, 2]  once
            """)

    def test_a_long_run_is_cut(self):
        done = self.debug(SQUARES, "c\np x\n", *X, "--max-steps", "7")
        self.assertEqual(done.stdout.splitlines(), [
            "Recorded the first 7 steps.", "step 7 [i=1], line 2: %i = range 3", "  %i = 1",
            "The recording ends here, but the run does not.", "x = [4, 5, 3]"])

    def test_a_wrong_command_is_named_and_the_script_goes_on(self):
        for command, cause in [
                ("stpe", "did you mean step?"), ("step -1", "whole number"), ("goto 19", "the last is 18"),
                ("goto", "needs more"), ("next 3", "takes nothing"), ("print nope", "no %nope"),
                ("print x[3]", "shape [3]"), ("print x[", "shape [3]"), ("print %", "name is needed"),
                ("print write", "effect"), ("break 99", "no statement"), ("break 8", "takes no step"),
                ("break read old", "param or an alloc"), ("break 4 if i", "NAME=VALUE"),
                ("break 4 if i=x", "dtype i32"), ("break 4 if x=1", "scalar value"), ("who x", "one element"),
                ("who cell", "not known"), ("delete 1", "no breakpoint 1")]:
            with self.subTest(command):
                done = self.debug(SQUARES, f"\n{command}\np x\n", *X)
                self.assertEqual((done.returncode, done.stdout), (2, "Recorded 18 steps.\nx = [2, 5, 3]\n"))
                self.assertIn("command 2: ", done.stderr)
                self.assertIn(cause, done.stderr)

    def test_a_failed_exercise_opens_at_its_first_wrong_store(self):
        folder = ROOT / "exercises/conv1d-padded"
        # With no mask on the right, only the last output can be wrong, and its last tap makes it so.
        done = self.debug((folder / "mistakes/left_mask_only.uir").read_text(), "", "--exercise", folder)
        self.assertRegex(done.stdout, r"The first wrong store leaves y\[5\] at .*\nstep \d+ \[i=5 k=2\]")
        done = self.debug((folder / "solution.uir").read_text(), "", "--exercise", folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("the program passes", done.stderr)

    def test_a_terminal_has_completion_and_repeats_on_an_empty_line(self):
        self.file.write_text(SQUARES)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([UIRC, "debug", self.file, *X], stdin=theirs, stdout=theirs, stderr=theirs,
                              env=os.environ | {"TERM": "xterm"}) as process:
            os.close(theirs)

            def until_prompt():
                seen = b""
                while not seen.endswith(b"(uirc) "):
                    seen += os.read(ours, 4096)
                return seen.decode()

            until_prompt()
            for typed, shown in [("ste\t2\n", "step 2 [i=0]"), ("\n", "step 4 [i=0]"), ("p %ol\t\n", "= 2")]:
                os.write(ours, typed.encode())
                self.assertIn(shown, until_prompt())
            os.write(ours, b"quit\n")
            self.assertEqual(process.wait(60), 0)


if __name__ == "__main__":
    unittest.main()
