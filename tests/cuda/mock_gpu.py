"""A machine with a GPU and nvcc, made of the stand-ins in mock/. It tests the code around kernels, and says
nothing of what a real GPU does."""
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, WORKLOADS, CommandTest  # noqa: E402, F401

MOCK = ROOT / "tests/cuda/mock"


class MockGpuTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(folder.name)
        for words in (["-shared", "-Wl,-soname,libcuda.so.1", MOCK / "libcuda.c", "-o", "libcuda.so.1"],
                      ["-c", MOCK / "device.c"]):
            subprocess.run(["gcc", "-fPIC", *words], cwd=cls.built, check=True)

    def setUp(self):
        super().setUp()
        self.log = Path("nvcc.log").resolve()
        self.log.touch()
        self.env.update(LD_LIBRARY_PATH=str(self.built), NVCC=str(MOCK / "nvcc"), MOCK_GPU="9 0 227",
                        MOCK_LOG=str(self.log), MOCK_DEVICE=str(self.built / "device.o"))

    def compiles(self):
        return self.log.read_text().splitlines()
