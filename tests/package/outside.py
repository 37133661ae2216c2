"""What the tests of outside projects share."""
import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, WORKLOADS, CommandTest  # noqa: E402, F401

CMAKE = os.environ.get("CMAKE", "cmake")
WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


class OutsideTest(CommandTest):
    def commit_working_tree(self):
        """Makes a repository of the files that git knows of or would add, and gives its URL."""
        listing = self.call("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in listing.stdout.split("\0"):
            if (ROOT / name).is_file():
                Path("origin", name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, Path("origin", name))
        self.env = {key: value for key, value in self.env.items() if not key.startswith("GIT_")}
        self.env.update(GIT_CONFIG_GLOBAL="/dev/null")
        for words in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "The working tree"]):
            self.call("git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=", *words)
        return Path("origin").resolve().as_uri()

    def check_convolution(self, source, *flags):
        """Builds the project's padded_conv, and runs it. Gives the build folder."""
        build = Path(f"build{len(list(Path().glob('build*')))}").resolve()
        self.call(CMAKE, "-S", source, "-B", build, "-G", "Ninja", *flags)
        self.call(CMAKE, "--build", build, "--target", "padded_conv", "--parallel", os.cpu_count())
        self.assertEqual(self.call(build / "padded_conv").stdout.split(), ["210", "321", "432", "43"])
        return build
