"""Where an exercise asks for C++ that prints a program, what its solution.cpp prints must pass.

Usage: test_cpp_solutions.py PATH_TO_UIRC
"""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from pages import LIBRARY_PATHS, ROOT, UIRC  # noqa: E402

HAND_IN = 'c++ -std=c++20 "$1" -luir -o mine; ./mine <"$2" >answer; "$3" grade "$4" answer'


class CppSolutions(unittest.TestCase):
    def test_what_they_print_passes(self):
        sources = sorted(ROOT.glob("exercises/*/solution.cpp"))
        self.assertTrue(sources)
        for source in sources:
            with self.subTest(exercise=source.parent.name), tempfile.TemporaryDirectory() as scratch:
                [starter] = source.parent.glob("starter.*")
                done = subprocess.run(
                    ["bash", "-ec", HAND_IN, "bash", source, starter, UIRC, source.parent],
                    cwd=scratch, env=os.environ | LIBRARY_PATHS | {"UIRC_CACHE": scratch}, text=True,
                    capture_output=True)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
