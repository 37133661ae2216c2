"""Help, exit statuses, colour, and the messages for wrong usage."""
import json
import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

from harness import PADDED, UIRC, CommandTest

SOLUTION = PADDED / "solution.uir"
STARTER = PADDED / "starter.uir"


class Usage(CommandTest):
    def on_terminal(self, **env):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            subprocess.run([UIRC, "check", STARTER], stderr=terminal, env=self.env | env)
            return screen.read(4096).decode()

    def test_each_help_has_an_example_of_its_command(self):
        overview = self.uirc("--help")
        commands = re.findall(r"^  ([a-z][a-z-]*)  ", overview, re.MULTILINE)
        self.assertLessEqual({"check", "run", "emit", "lower", "fmt", "bench", "grade", "exercises"},
                             set(commands))
        self.assertIn("Example:", overview)
        for command in commands:
            self.assertIn(f"Example:\n  uirc {command} ", self.uirc(command, "--help"))

    def test_wrong_usage(self):
        self.refused([], "a command is needed")
        self.refused(["chek", SOLUTION], "did you mean check?")
        self.refused(["check", SOLUTION, "--frobnicate"], "--frobnicate")
        self.refused(["run", SOLUTION, "--backend", "fortran"], "fortran", "oracle, c, cuda-sim or cuda")
        self.refused(["run", SOLUTION, "--in", "z=1"], "no param 'z'")
        self.refused(["check", SOLUTION, "-D", "n=1"], "no size 'n'")
        self.refused(["grade", "conv9d", SOLUTION], "conv9d")

    def test_a_missing_file(self):
        self.refused(["check", "gone.uir"], "gone.uir", "No such file")
        self.refused(["run", SOLUTION, "--in", "x=gone.npy"], "gone.npy", "No such file")
        self.refused(["run", SOLUTION, "--schedule", "gone.sched"], "gone.sched", "No such file")
        self.refused(["run", SOLUTION, "--out", "y=gone/y.npy"], "gone/y.npy")

    def test_an_absent_compiler_is_a_fault_only_where_one_is_needed(self):
        self.refused(["run", SOLUTION, "--backend", "c"], "gone-cc", "not found", status=3, CC="gone-cc")
        nothing = {"PATH": os.getcwd(), "CC": ""}
        self.refused(["run", SOLUTION, "-O"], "no C compiler", status=3, **nothing)
        self.assertIn("int kernel(", self.uirc("emit", SOLUTION, "-O", **nothing))
        self.assertIn("y = ", self.uirc("run", SOLUTION, **nothing))
        self.uirc("grade", "conv1d-padded", SOLUTION, **nothing)

    def test_a_failed_run_leaves_an_output_file_as_it_was(self):
        Path("y.npy").write_text("precious")
        self.uirc("run", STARTER, "--out", "y=y.npy", status=1)
        self.uirc("run", SOLUTION, "--out", "y=y.npy", "--max-steps", 5, status=1)
        self.uirc("run", SOLUTION, "--out", "y=y.npy", "--in", "x=[1]", status=2)
        self.uirc("run", SOLUTION, "--out", "y=y.npy", "--out", "x=x.png", status=2)
        self.uirc("run", SOLUTION, "--out", "y=y.npy", "--backend", "c", status=3, CC="false")
        self.uirc("emit", STARTER, "-o", "y.npy", status=1)
        self.assertEqual(Path("y.npy").read_text(), "precious")
        self.assertEqual(os.listdir(), ["y.npy"])

    def test_a_program_comes_from_standard_input(self):
        printed = self.uirc("run", "-", "--in", "0=[1, 2, 4, 8, 16, 32]", "--in", "w=[1, 0, -1]",
                            stdin=SOLUTION.read_text())
        self.assertEqual(printed, "y = [-2.0, -3.0, -6.0, -12.0, -24.0, 16.0]\n")

    def test_standard_input_is_read_only_once(self):
        for words in (["run", "-", "--schedule", "-"], ["explain", "-", "--same-as", "-"]):
            done = self.call(UIRC, *words, stdin=SOLUTION.read_text(), status=2)
            self.assertIn("- is given twice", done.stderr)

    def test_a_function_is_not_named_after_the_librarys(self):
        for name in ("tanh", "erff", "log2", "ceill", "abort", "std"):
            self.refused(["emit", SOLUTION, "--name", name], f"'{name}' cannot name the function")
        for name in ("tanh_layer", "half", "pool"):
            self.assertIn(f"int {name}(", self.uirc("emit", SOLUTION, "--name", name))

    def test_colour_is_for_terminals_only(self):
        self.assertNotIn("\x1b", self.call(UIRC, "check", STARTER, status=1).stderr)
        self.assertIn("\x1b[", self.on_terminal())
        self.assertNotIn("\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b", self.on_terminal(TERM="dumb"))

    def test_fmt_checks_and_rewrites(self):
        Path("a.uir").write_text("%a=const   [1 2]\n")
        self.uirc("fmt", "--check", "a.uir", status=1)
        self.uirc("fmt", "--write", "a.uir")
        self.assertEqual(Path("a.uir").read_text(), "%a = const [1, 2]\n")
        self.uirc("fmt", "--check", "a.uir")

    def test_exercises_are_listed(self):
        listed = {entry["id"]: entry["language"] for entry in json.loads(self.uirc("exercises", "--json"))}
        self.assertEqual((listed["conv1d-valid"], listed["conv1d-padded"]), ("uir", "uir"))
        self.assertEqual(self.uirc("exercises", "--starter", "conv1d-padded"), STARTER.read_text())

    def test_an_exercise_is_named_by_its_folder_too(self):
        report = json.loads(self.uirc("grade", PADDED, STARTER, "--format", "json", status=1))
        self.assertEqual((report["passed"], report["score"]), (False, 0))


if __name__ == "__main__":
    unittest.main()
