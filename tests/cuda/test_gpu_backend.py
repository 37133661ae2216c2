"""--backend cuda of run and bench, on a mock GPU."""
import json
import shutil
import unittest
from pathlib import Path

import numpy as np

from mock_gpu import MOCK, ROOT, UIRC, WORKLOADS, MockGpuTest


class Backend(MockGpuTest):
    def copy(self, *flags):
        return ["run", self.copier("i32", "[3]"), "--backend", "cuda", "--in", "x=[1, 2, 3]", *flags]

    def test_a_tile_kernel_gives_the_oracles_bits(self):
        np.save("rgb.npy", np.random.default_rng(0).integers(0, 256, (19, 37, 3), np.uint8))
        for name, flags in (("loops/fused_tile", []), ("fused_rgb", ["-O"])):
            self.uirc("run", WORKLOADS / f"{name}.uir", "--backend", "cuda", "--in", "rgb=rgb.npy", "--check",
                      *flags)
        self.assertEqual(len(self.compiles()), 2)

    def test_it_compiles_once_for_each_architecture(self):
        for flags, gpu in (([], "9 0 227"), ([], "9 0 227"), (["--arch", "sm_80"], "9 0 227"),
                           ([], "12 1 99")):
            self.assertEqual(self.uirc(*self.copy(*flags), MOCK_GPU=gpu), "y = [1, 2, 3]\n")
        self.assertEqual([word for line in self.compiles() for word in line.split() if "-arch" in word],
                         ["-arch=sm_90", "-arch=sm_80", "-arch=sm_121"])
        self.assertNotRegex(self.log.read_text(), "fmad|fast.math|ftz|prec-")

    def test_an_earlier_architecture_gets_no_more_shared_memory_than_the_gpu_has(self):
        Path("p.uir").write_text(
            "%y = param slot=0 dtype=i32 shape=[30000]\n%b = range 1 kind=block\n"
            "%now = alloc %b dtype=i32 shape=[30000]\n%t = range 30000 kind=thread\n"
            "%back = sub 29999 %t\n%from = shrink %now %back shape=[]\n%v = load %from\n"
            "%to = shrink %y %t shape=[]\n%put = store %to %v\n%all = end %put %t\n%done = end %all %b\n")
        for gpu, is_moved in (("8 0 163", False), ("8 6 99", True)):
            done = self.call(UIRC, "run", "p.uir", "--backend", "cuda", "--arch", "sm_80", MOCK_GPU=gpu)
            self.assertEqual("so it is in global memory" in done.stderr, is_moved)
            self.assertIn("-arch=sm_80", self.compiles()[-1])

    def test_scratch_needs_no_memory_pool(self):
        program = [ROOT / "examples/sum.uir", "-Dn=40000", "-O", "--backend", "cuda"]
        self.uirc("run", *program, "--check", MOCK_NO_POOLS="1")
        self.uirc("bench", *program, "--time", "0.01", MOCK_NO_POOLS="1")

    def test_tune_times_its_candidates_on_the_gpu(self):
        done = self.call(UIRC, "tune", WORKLOADS / "mean_mid.uir", "-Douter=2", "-Dmid=40", "-Dinner=8",
                         "--backend", "cuda", "--budget", "8")
        self.assertIn("# GPU: Mock GPU 0", done.stdout)
        self.assertIn("gpu_blocks", done.stdout)
        self.assertIn("baseline: 2 ms", done.stderr)  # one launch, by the mock's clock
        self.assertIn("candidate 1", done.stderr)

    def test_without_a_gpu_it_points_to_the_simulator(self):
        del self.env["MOCK_GPU"]
        self.refused(self.copy(), "no GPU", "no CUDA-capable device", "cuda-sim", status=3)
        self.refused(["bench", "copy.uir", "--backend", "cuda"], "no GPU", "cuda-sim", status=3)
        Path("libcuda.so.1").write_text("not a library")
        self.refused(self.copy(), "driver cannot be loaded", "cuda-sim", status=3, LD_LIBRARY_PATH=".")

    def test_architectures_that_cannot_work_are_refused(self):
        self.refused(self.copy("--arch", "sm_100"), "sm_100", "Mock GPU 0 is sm_90")
        self.refused(self.copy("--arch", "sm_9"), "no GPU architecture 'sm_9'")
        self.refused(self.copy(), "sm_61", "too old", status=3, MOCK_GPU="6 1 48")

    def test_temporary_folders_that_nvcc_can_and_cannot_use(self):
        for folder in ("a,b", "l'été 2"):
            Path(folder).mkdir()
        self.refused(self.copy(), "','", "TMPDIR", status=3, TMPDIR="a,b")
        self.assertEqual(self.uirc(*self.copy(), TMPDIR="l'été 2"), "y = [1, 2, 3]\n")

    def test_it_finds_nvcc_or_says_why_not(self):
        self.refused(self.copy(), "'absent', named in NVCC", status=3, NVCC="absent")
        self.refused(self.copy(), "CUDA compiler", "exit status 1", status=3, NVCC=shutil.which("false"))
        Path("toolkit/bin").mkdir(parents=True)
        Path("toolkit/bin/nvcc").symlink_to(MOCK / "nvcc")
        Path("tools").mkdir()
        for tool in ("bash", "g++", "as", "ld", "dirname", "readlink"):
            Path("tools", tool).symlink_to(shutil.which(tool))
        self.uirc(*self.copy(), NVCC="", CUDA_HOME="toolkit", PATH=str(Path("tools").resolve()))
        self.assertEqual(len(self.compiles()), 1)

    def test_a_failure_on_the_gpu_leaves_no_result(self):
        self.refused(self.copy("--out", "y=y.npy"), "CUDA failed", "error 716", status=3, MOCK_ERROR="716")
        self.refused(self.copy(), "not enough memory on the GPU", status=1, MOCK_ERROR="2")
        self.refused(["bench", "copy.uir", "--backend", "cuda"], "error 716", status=3, MOCK_ERROR="716")
        self.assertFalse(Path("y.npy").exists())

    def test_bench_times_kernels_apart_from_transfers(self):
        words = ["bench", self.copier("f32", "[256]"), "--backend", "cuda", "--time", "0.03", "-O", "--plain"]
        report = json.loads(self.uirc(*words, "--json"))
        # By the mock's clock, for one launch and two params of 1,024 bytes.
        self.assertEqual([(row["name"], row["median_ms"], row["min_ms"], row["over_copy"])
                          for row in report["variants"]], [("-O", 2, 2, 2), ("plain", 2, 2, 2)])
        self.assertEqual((report["upload_ms"], report["download_ms"]), (128, 64))
        self.assertEqual(report["copy"], {"bytes": 2048, "median_ms": 1})
        self.assertEqual((report["device"], report["arch"]), ("Mock GPU 0", "sm_90"))
        self.assertGreater(report["compile_ms"], report["passes_ms"])
        self.assertRegex(self.uirc(*words), r"(?s)the copy\n-O .* 2\.00x\n.*128 ms to upload.*cache holds")
        self.assertNotIn("copy", self.uirc(*words, "--no-limits"))

    def test_bench_does_not_time_the_simulator(self):
        self.refused(["bench", self.copier("f32", "[4]"), "--backend", "cuda-sim"], "--counts")


if __name__ == "__main__":
    unittest.main()
