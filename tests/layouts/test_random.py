"""Random programs must give what the NumPy model in model.py does, on every back end and thread count.

Usage: [FIRST=0] [PROGRAMS=48] [SIMULATE=2] test_random.py PATH_TO_UIRC

Programs go six to a file. Every SIMULATE-th file also runs in the simulator, and as plain C.
"""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

import model

UIRC = Path(sys.argv.pop(1)).resolve()
FIRST, PROGRAMS, SIMULATE = (int(os.environ.get(*entry))
                             for entry in (("FIRST", 0), ("PROGRAMS", 48), ("SIMULATE", 2)))
IN_A_FILE = 6


def failure(folder, seeds, flags, threads):
    file = model.File()
    for seed in seeds:
        model.Program(file, seed)
    (folder / "program.uir").write_text(file.text())
    np.savez(folder / "in.npz", **file.inputs)
    inputs = ["--in", "in.npz"] if file.inputs else []
    outputs = [word for name in file.expected for word in ("--out", f"{name}={name}.npy")]
    for count in threads:
        done = subprocess.run([UIRC, "run", "program.uir", *inputs, *outputs, *flags], cwd=folder, text=True,
                              capture_output=True, env=os.environ | {"OMP_NUM_THREADS": str(count)})
        if done.returncode != 0 or "runs serially" in done.stderr or "is clamped" in done.stderr:
            return f"{done.stderr[-1500:]}\n{file.text()}"
        for name, expected in file.expected.items():
            if not np.array_equal(got := np.load(folder / f"{name}.npy"), expected):
                return f"%{name} is\n{got}\nand should be\n{expected}\n{file.text()}"
    return None


class RandomPrograms(unittest.TestCase):
    def test_each_equals_the_model(self):
        for number, first in enumerate(range(FIRST, FIRST + PROGRAMS, IN_A_FILE)):
            ways = [(["--assert"], [1]), (["-O"], [1, 2, 7])]
            if number % SIMULATE == 0:
                optimized = ["-O"] if number // SIMULATE % 2 else []
                ways += [(["--backend", "c"], [1, 2, 7]), (["--backend", "cuda-sim", *optimized], [1])]
            seeds = range(first, first + IN_A_FILE)
            for flags, threads in ways:
                with self.subTest(first=first, flags=flags), tempfile.TemporaryDirectory() as folder:
                    if whole := failure(Path(folder), seeds, flags, threads):
                        alone = (failure(Path(folder), [seed], flags, threads) for seed in seeds)
                        self.fail(next(filter(None, alone), whole))


if __name__ == "__main__":
    unittest.main()
