"""An installed uirc stands by itself."""
import os
import shutil
import unittest
from pathlib import Path

from harness import UIRC, CommandTest


class Install(CommandTest):
    def test_it_finds_its_own_exercises_wherever_the_prefix_moves(self):
        cmake = os.environ.get("CMAKE", "cmake")
        self.call(cmake, "--install", UIRC.parent, "--prefix", Path("old").resolve())
        data = Path("old").rename("new") / "share/uirc"
        for path in Path("new").rglob("*"):  # the library's names are links, but none may lead outside
            self.assertTrue(path.resolve().is_relative_to(Path("new").resolve()), path)
        Path("link").symlink_to("new/bin/uirc")
        self.call("./link", "grade", "conv1d-padded", data / "exercises/conv1d-padded/solution.uir")
        self.call("./link", "check", data / "examples/workloads/blur3.uir")
        self.assertIn("conv1d-valid", self.call("./link", "exercises").stdout)
        for shell, path in (("bash", "bash-completion/completions/uirc"), ("zsh", "zsh/site-functions/_uirc"),
                            ("fish", "fish/vendor_completions.d/uirc.fish")):
            self.assertEqual((data.parent / path).read_text(), self.uirc("completions", shell))
        shutil.rmtree(data / "exercises/conv1d-valid")
        self.assertNotIn("conv1d-valid", self.call("./link", "exercises").stdout)


if __name__ == "__main__":
    unittest.main()
