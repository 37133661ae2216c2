"""Seeded random programs against finite differences. SEEDS in the environment says how many of each kind."""
import os
import unittest

from differences import GradientTest
from random_programs import Nests, Tensors

SEEDS = range(int(os.environ.get("SEEDS", 40)))


class RandomPrograms(GradientTest):
    def flags(self, seed):
        return ["-O", "--check"] if seed % 10 == 0 else []

    def test_tensors(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.assert_agrees(Tensors(seed).text(), ["a", "b"], flags=self.flags(seed), seed=seed)

    def test_loops(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.assert_agrees(Nests(seed).text(), ["a", "b", "y", "z"][:1 + seed % 4],
                                   {"n": 4 + seed % 3}, flags=self.flags(seed), seed=seed)


if __name__ == "__main__":
    unittest.main()
