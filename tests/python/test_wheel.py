"""A wheel that pip builds from a git URL of the working tree, in an environment that has no other uirc."""
import os
import re
import signal
import subprocess
import sys
import unittest
import urllib.request
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "package"))
from outside import ROOT, OutsideTest  # noqa: E402

ON_EVERY_MACHINE = re.compile(r"/(ld-linux|lib(c|m|gcc_s|stdc\+\+)\.so)")


class Wheel(OutsideTest):
    @unittest.skipUnless((ROOT / ".git").exists(), "this is no git checkout")
    def test_it_has_the_package_the_command_the_course_and_their_libraries(self):
        del self.env["PYTHONPATH"]
        # Clang without optimization makes for the shortest build.
        self.call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", "wheels",
                  "--config-settings=cmake.build-type=None", "git+" + self.commit_working_tree(),
                  CXX="clang++")
        self.call(sys.executable, "-m", "venv", "fresh")
        self.call("fresh/bin/pip", "install", "--no-index", "--no-deps", *Path("wheels").iterdir())
        [site] = Path("fresh").resolve().glob("lib/*/site-packages")
        for package in ("numpy", "numpy.libs", "ml_dtypes"):  # so that nothing is downloaded
            (site / package).symlink_to(Path(sys.prefix, site.relative_to(site.parents[2]), package))

        readme = (ROOT / "README.md").read_text()
        Path("conv.uir").write_text(re.search(r"```uir\n(.*?)```", readme, re.DOTALL)[1])
        Path("first.txt").write_text(re.search(r"```pycon\n(.*?)```", readme, re.DOTALL)[1])
        self.assertIn("Test passed", self.call("fresh/bin/python", "-m", "doctest", "-v", "first.txt").stdout)
        self.call("fresh/bin/uirc", "grade", "conv1d-padded", ROOT / "exercises/conv1d-padded/solution.uir")
        self.call("fresh/bin/uirc", "grade", "conv1d-padded", ROOT / "exercises/conv1d-padded/starter.uir",
                  status=1)
        self.call("fresh/bin/python", "-c", "import uir; assert '<svg' in uir.load('conv.uir').draw().svg")
        for name in ("uir/_core.pyi", "uir/py.typed", "uirc/share/uirc/std/norms.uir"):
            self.assertTrue((site / name).exists(), name)

        for binary in (*site.glob("uir/_core*.so"), site / "uirc/bin/uirc",
                       site / "uirc/lib/uirc/uirc_server.so"):
            paths = re.findall(r"=> (\S+)", self.call("ldd", binary).stdout)
            self.assertGreater(len(paths), 4)
            self.assertEqual([path for path in paths if not path.startswith(str(site))
                              and not ON_EVERY_MACHINE.search(path)], [])

        with subprocess.Popen(["fresh/bin/uirc", "serve", "--port", "0", "--no-browser"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              env=self.env | {"HOME": os.getcwd()}) as server:
            try:
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                                     urllib.request.HTTPCookieProcessor())
                self.assertIn(b"<html", opener.open(server.stdout.readline().strip()).read())
            finally:
                server.send_signal(signal.SIGINT)
        self.assertTrue((site / "uirc/share/uirc/codemirror/lib/codemirror.js").is_file())


if __name__ == "__main__":
    unittest.main()
