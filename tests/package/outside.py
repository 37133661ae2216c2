"""What the tests of outside projects share."""
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, WORKLOADS, CommandTest  # noqa: E402, F401

CMAKE = os.environ.get("CMAKE", "cmake")
WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


class OutsideTest(CommandTest):
    def check_convolution(self, source, *flags):
        """Builds the project's padded_conv, and runs it. Gives the build folder."""
        build = Path(f"build{len(list(Path().glob('build*')))}").resolve()
        self.call(CMAKE, "-S", source, "-B", build, "-G", "Ninja", *flags)
        self.call(CMAKE, "--build", build, "--target", "padded_conv", "--parallel", os.cpu_count())
        self.assertEqual(self.call(build / "padded_conv").stdout.split(), ["210", "321", "432", "43"])
        return build
