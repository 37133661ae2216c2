"""A small share of the GPU kit, on a mock GPU."""
import re
import sys
import unittest
from pathlib import Path

from mock_gpu import ROOT, UIRC, MockGpuTest


class Kit(MockGpuTest):
    def make(self, *names, folder="a kit", status=0):
        return self.call(sys.executable, "-B", ROOT / "bench/gpu_kit.py", "--uirc", UIRC, folder,
                         *(f"--only={name}" for name in names), status=status)

    def run_kit(self, *words, status=0, **env):
        return self.call("a kit/run", *words, status=status, **env)

    def edit(self, name, old, new):
        path = Path(f"a kit/kernels/{name}.cu")
        text, count = re.subn(old, new, path.read_text())
        self.assertTrue(count)
        path.write_text(text)

    def test_right_kernels_pass(self):
        self.make("min_and_max_of_floats", "awkward.blur3", "awkward.fused_rgb", "default.qmean")
        table = self.run_kit().stdout
        self.assertIn("8 right, 0 wrong, 0 over their target", table)
        self.assertRegex(table, r"\nawkward\.blur3\.O +oracle +right\n")
        # By the mock's clock, a copy of half of qmean's 155 bytes takes 78/1024 ms.
        self.assertRegex(table, r"\ndefault\.qmean\.O +oracle +right +0\.0 +\d+\.0000 +0\.0762 ")
        self.assertIn("-arch=sm_90", self.compiles()[-1])

    def test_free_sizes_halves_and_sparse_allocs(self):
        self.make("free.matmul", "kind.softmax", "kind.halves", "active_leaves_in_order")
        self.assertRegex(self.run_kit(".O").stdout, r"\n[34] right, 0 wrong")

    def test_pytorch_the_sanitizer_and_the_time_limit(self):
        self.make("awkward.mean_mid", "default.qmean")
        Path("a kit/peers.py").write_text("print('default.qmean 0.5')")
        self.edit("default.qmean.O", '"oracle", true, 0, 0,', '"oracle", true, 0, 1.0,')
        Path("compute-sanitizer").write_text('#!/bin/sh\n[ "$2" = memcheck ]\n')
        Path("compute-sanitizer").chmod(0o755)
        table = self.run_kit(".O", status=1, PATH=f"{Path.cwd()}:{self.env['PATH']}").stdout
        self.assertRegex(table, r"mean_mid\.O .* WRONG  racecheck failed")
        self.assertRegex(table, r"qmean\.O .* 4\.00  MISSES 1\.0")
        self.assertIn("time ran out before 2 more", self.run_kit(".O", KIT_SECONDS="0").stdout)

    def test_each_kind_of_failure_shows(self):
        self.make("awkward.mean_mid", "case.run.horner", "default.qmean")
        self.edit("awkward.mean_mid.plain", "__fadd_rn", "__fsub_rn")
        self.edit("case.run.horner.plain", r"\A", "#error\n")
        self.edit("case.run.horner.O", "(return kernel_launch_in.Kit)", r"__builtin_trap(); \1")
        self.edit("default.qmean.O", '"oracle", true, 0,', '"oracle", true, 1.3,')
        table = self.run_kit("mean_mid.plain", "horner", status=1).stdout
        self.assertRegex(table, r"mean_mid\.plain .* WRONG  out differs in flat elements 0 to 15, ")
        self.assertRegex(table, r"horner\.plain .* WRONG  it did not compile")
        self.assertRegex(table, r"horner\.O .* WRONG  it ended with status")
        self.assertIn("0 right, 3 wrong", table)
        self.assertIn("MISSES 1.3", self.run_kit("qmean.O", status=3).stdout)
        self.assertIn("no program", self.run_kit("absent", status=2).stderr)
        self.assertIn("named in NVCC", self.run_kit(status=2, NVCC="absent").stderr)
        del self.env["MOCK_GPU"]
        self.assertIn("no GPU", self.run_kit(status=2).stderr)

    def test_another_folder_is_left_alone(self):
        Path("mine").mkdir()
        Path("mine/run").write_text("precious")
        self.assertIn("is not a GPU kit", self.make("horner", folder="mine", status=1).stderr)
        self.assertEqual(Path("mine/run").read_text(), "precious")


if __name__ == "__main__":
    unittest.main()
