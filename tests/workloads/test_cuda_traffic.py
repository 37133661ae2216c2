"""The simulator's view of the emitted image kernels: each barrier is needed, and -O reads its input once."""
import os
import re
import subprocess
from unittest import mock

from harness import EXAMPLES, UircTest, main

WORKLOADS = EXAMPLES / "workloads"


class Kernels(UircTest):
    def test_every_barrier_of_fused_tile_is_needed(self):
        program = [WORKLOADS / "loops/fused_tile.uir", "-D", "h=37", "-D", "w=83"]
        lines = self.uirc("emit", *program, "--target", "cuda").splitlines()
        barriers = [k for k, line in enumerate(lines) if "__syncthreads()" in line]
        self.assertGreaterEqual(len(barriers), 2)  # between its three steps
        edited = self.folder / "edited.cu"
        for deleted in [None, *barriers]:
            edited.write_text("\n".join(line for k, line in enumerate(lines) if k != deleted))
            for seed in "012":
                with self.subTest(deleted=deleted, seed=seed):
                    done = subprocess.run([self.binary, "run", *program, "--backend", "cuda-sim", "--source",
                                           edited, "--seed", seed], capture_output=True, text=True)
                    self.assertEqual(done.returncode, 0 if deleted is None else 1, done.stderr)
                    if deleted is not None:
                        self.assertRegex(done.stderr, "race in kernel0 on .* of shared memory")

    def test_one_kernel_reads_little_more_than_the_input(self):
        h, w = 256, 512
        for name, pixel_bytes in (("fused_rgb", 3), ("blur3", 4), ("harris", 12)):
            with self.subTest(name):
                counts = self.uirc("run", WORKLOADS / f"{name}.uir", "-D", f"h={h}", "-D", f"w={w}", "-O",
                                   "--backend", "cuda-sim", "--counts", "--out", f"1={self.folder}/out.npy")
                self.assertEqual(re.findall(r"^\w+: (\d+) launch", counts, re.MULTILINE), ["1"])
                loads = re.findall(r"^  (?:%\S+|scratch \d+) +loads +(\d+) .* (\d+)$", counts, re.MULTILINE)
                self.assertTrue(loads, counts)
                for column in zip(*loads):  # the bytes asked for, and those moved
                    self.assertGreaterEqual(sum(map(int, column)), h * w * pixel_bytes, counts)
                    self.assertLessEqual(sum(map(int, column)), 1.3 * h * w * pixel_bytes, counts)

    def test_gcc_sees_the_same_accesses_as_clang(self):
        counts = []
        for compiler in ("clang", "gcc"):
            with mock.patch.dict(os.environ, CC=compiler):
                counts.append(self.uirc("run", WORKLOADS / "fused_rgb.uir", "-D", "h=70", "-D", "w=264", "-O",
                                        "--backend", "cuda-sim", "--counts", "--check"))
        self.assertEqual(*counts)


if __name__ == "__main__":
    main()
