"""Runs example programs on numpy arrays. A test script takes the path of uirc, then unittest's options."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"


class UircTest(unittest.TestCase):
    binary = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def uirc(self, *arguments):
        command = [self.binary, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, f"{' '.join(command)}\n{done.stderr}{done.stdout[:1000]}")
        return done.stdout

    def run_program(self, name, inputs, *options, sizes=None):
        """Fills the first slots of examples/NAME.uir with the inputs, and returns the slot after them."""
        output = self.folder / "out.npy"
        arguments = [*options, "--out", f"{len(inputs)}={output}"]
        for size, n in (sizes or {}).items():
            arguments += ["-D", f"{size}={n}"]
        for slot, array in enumerate(inputs):
            np.save(self.folder / f"{slot}.npy", array)
            arguments += ["--in", f"{slot}={self.folder}/{slot}.npy"]
        self.uirc("run", EXAMPLES / f"{name}.uir", *arguments)
        return np.load(output)


def main():
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} PATH_TO_UIRC [TEST...]")
    UircTest.binary = os.path.abspath(sys.argv.pop(1))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["UIRC_CACHE"] = cache
        unittest.main()
