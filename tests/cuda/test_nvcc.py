"""Compiles every workload with the real nvcc, for sm_80 and sm_90, and reads what the compiler made.

Usage: test_nvcc.py UIRC

nvcc spends most of a small file's time on CUDA's headers, so the workloads share a file.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "examples/workloads"
UIRC = Path(sys.argv.pop(1)).resolve()
PLACES = ["nvcc", os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin/nvcc", "/usr/local/cuda/bin/nvcc",
          *ROOT.glob("build-nvcc/lib/*/site-packages/nvidia/*/bin/nvcc")]
NVCC = next(filter(None, map(shutil.which, [os.environ["NVCC"]] if os.environ.get("NVCC") else PLACES)), None)

# The transcendental functions are defined as sequences of operations, with fma among them.
ASKS_FOR_FMA = re.compile(r"= (fma|exp|log|sin|cos) ")
FUSED = re.compile(r"\b(?:fma|mad)(?:\.\w+)*\.f(?:32|64)\b")
# ptxas may fuse a multiply and an add that do not state their rounding.
INEXACT = re.compile(r"\b(?:(?:mul|add|sub)(?:\.sat)?|"
                     r"\w+(?:\.\w+)*\.(?:approx|full|ftz)(?:\.\w+)*)\.f(?:32|64)\b")


def call(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(map(str, words))}\n{done.stdout[:4000]}{done.stderr[:4000]}"
    return done


def ptx_functions(path):
    """The text of each function, by its mangled name."""
    parts = re.split(r"^(?:\.\w+ )*\.(?:entry|func)\s+(?:\(.*?\)\s*)?(\w+)", path.read_text(), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


class Compiled:
    """A file that nvcc has compiled with its default float flags, and without a warning."""

    def __init__(self, source, arch, folder):
        done = call(NVCC, "-std=c++17", f"-arch={arch}", "-Werror", "all-warnings", "-Xcompiler",
                    "-Wall,-Wextra,-Werror", "-Xptxas", "-v", "--keep", "--keep-dir", folder, "-c", source,
                    "-o", folder / "kernels.o")
        assert "warning" not in done.stderr, done.stderr
        self.functions = ptx_functions(folder / f"{source.stem}.ptx")
        reports = re.findall(r"Function properties for (\w+)\n.* (\d+) bytes spill stores, (\d+) ",
                             done.stderr)
        assert reports and {report[0] for report in reports} == set(self.functions), done.stderr
        self.spilling = [name for name, stores, loads in reports if int(stores) or int(loads)]

    def matches(self, pattern):
        found = {name: Counter(pattern.findall(text)) for name, text in self.functions.items()}
        return {name: dict(counts) for name, counts in found.items() if counts}


class Nvcc(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def check_workloads(self, arch):
        sources, asking = {}, {}
        for path in sorted(WORKLOADS.rglob("*.uir")):
            for style, flags in (("plain", []), ("optimized", ["-O"])):
                name = "_".join([*path.relative_to(WORKLOADS).with_suffix("").parts, style])
                flags += ["--target", "cuda", "--arch", arch, "--name", name]
                text = call(UIRC, "emit", path, *flags).stdout
                sources[f"uir_{name}"] = text
                if ASKS_FOR_FMA.search(path.read_text()):
                    asking[f"uir_{name}"] = text
        compiled = Compiled(self.write("all.cu", "".join(sources.values())), arch, self.folder)
        self.assertEqual([name for name in sources if not any(name in key for key in compiled.functions)], [])

        # Those that ask for fma must have as many as when nvcc is forbidden to fuse, and the others none.
        unfused = self.folder / "unfused.ptx"
        call(NVCC, "-std=c++17", f"-arch={arch}", "-fmad=false", "-ptx", "-o", unfused,
             self.write("asking.cu", "".join(asking.values())))
        asked = {name: dict(Counter(FUSED.findall(text))) for name, text in ptx_functions(unfused).items()}
        self.assertEqual({"spills": compiled.spilling, "inexact": compiled.matches(INEXACT),
                          "fused": compiled.matches(FUSED)},
                         {"spills": [], "inexact": {}, "fused": {name: n for name, n in asked.items() if n}})

    def test_workloads_for_sm_80(self):
        self.check_workloads("sm_80")

    def test_workloads_for_sm_90(self):
        self.check_workloads("sm_90")

    def test_each_kind_of_kernel_for_sm_100(self):
        sources = [call(UIRC, "emit", path, "-O", "--target", "cuda", "--name", f"of_{path.stem}",
                        *["--relaxed-math"] * ("halves" in path.stem)).stdout
                   for path in sorted((ROOT / "tests/cuda_sim/kinds").glob("*.uir"))]
        compiled = Compiled(self.write("kinds.cu", "".join(sources)), "sm_100", self.folder)
        self.assertEqual((compiled.spilling, compiled.matches(INEXACT)), ([], {}))
        self.assertEqual(len(compiled.matches(re.compile(r"\bmma\.sync"))), 2)
        self.assertTrue(compiled.matches(re.compile(r"\bshfl\.sync")))

    def test_fields_atomics_and_sparse_buffers(self):
        cases = ROOT / "tests/cases/layouts"
        paths = [*(ROOT / "examples/layouts").glob("*.uir"), cases / "threads_share_a_word.uir",
                 cases / "histogram_by_accumulate.uir"]
        sources = [call(UIRC, "emit", path, "-O", "--target", "cuda", "--name", path.stem).stdout
                   for path in paths]
        compiled = Compiled(self.write("layouts.cu", "".join(sources)), "sm_80", self.folder)
        self.assertEqual(compiled.matches(INEXACT) | compiled.matches(FUSED), {})
        self.assertTrue(compiled.matches(re.compile(r"\batom\S*\.cas")))

    def test_the_example_of_a_users_own_kernel(self):
        example = ROOT / "examples/cuda"
        source = Path(shutil.copy(example / "own_kernel.cu", self.folder))
        for arch in ("sm_80", "sm_90"):
            call(UIRC, "emit", example / "smooth.uir", "--target", "cuda", "--arch", arch, "--name", "smooth",
                 "-o", self.folder / "smooth.cu")
            compiled = Compiled(source, arch, self.folder)
            self.assertEqual((compiled.spilling, compiled.matches(FUSED)), ([], {}))

    def test_the_kit_links(self):
        call(sys.executable, "-B", ROOT / "bench/gpu_kit.py", "--uirc", UIRC, "--only=default.qmean",
             self.folder)
        for files in (["probe.cu"], ["harness.cu", "kernels/default.qmean.O.cu"]):
            call(NVCC, "-std=c++17", "-arch=sm_80", "-Werror", "all-warnings", "-o", self.folder / "program",
                 *(self.folder / name for name in files))

    def test_the_checks_see_what_they_look_for(self):
        compiled = Compiled(self.write("faulty.cu", """
            extern "C" __global__ void fused(float *x) { x[0] = x[1] * x[2] + x[3]; }
            extern "C" __global__ void fusable(double *x) { x[0] = x[1] * x[2]; }
            extern "C" __global__ void __launch_bounds__(1024, 2) spilling(volatile int *x) {
              int held[64];
              _Pragma("unroll") for (int k = 0; k < 64; k++) held[k] = x[k];
              _Pragma("unroll") for (int k = 0; k < 64; k++) x[k] = held[63 - k];
            }"""), "sm_80", self.folder)
        self.assertEqual(compiled.matches(FUSED), {"fused": {"fma.rn.f32": 1}})
        self.assertEqual(compiled.matches(INEXACT), {"fusable": {"mul.f64": 1}})
        self.assertEqual(compiled.spilling, ["spilling"])


if __name__ == "__main__":
    if not NVCC:
        sys.exit("nvcc was not found; ./dev setup installs it, unless NVCC names another")
    unittest.main()
