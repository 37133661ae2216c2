"""Draws each stored picture again, with the command in its Markdown title, and compares.

Usage: test_pictures.py PATH_TO_UIRC [--update]
"""
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from pages import ROOT, UIRC, prose, save_files  # noqa: E402

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("lessons/*.md"))]
PICTURE = re.compile(r'^!\[.+\]\((\S+) "uirc (draw .*)"\)$', re.MULTILINE)
PICTURES = [(page, page.parent / path, command) for page in PAGES
            for path, command in PICTURE.findall(prose(page))]


class Pictures(unittest.TestCase):
    def test_each_is_what_its_command_draws_on_any_cpu(self):
        for page, path, command in PICTURES:
            with self.subTest(picture=path.name), tempfile.TemporaryDirectory() as folder:
                save_files(page, Path(folder))
                drawn = [subprocess.check_output([UIRC, *shlex.split(command), "--cpu", cpu], cwd=folder)
                         for cpu in ("sse2", "avx512")]
                if "--update" in sys.argv:
                    path.write_bytes(drawn[0])
                self.assertTrue(drawn[0] == drawn[1], "it depends on the CPU")
                self.assertTrue(drawn[0] == path.read_bytes(), "it is out of date; --update redraws it")

    def test_each_stored_picture_has_a_command(self):
        self.assertTrue(PICTURES)
        self.assertEqual(set(ROOT.glob("*/pictures/*.svg")), {path for _, path, _ in PICTURES})

    def test_the_tutor_gives_a_pictures_description_and_its_file(self):
        with tempfile.TemporaryDirectory() as folder:
            shown = subprocess.run([UIRC, "learn", "--lesson", "12"], cwd=folder, input="\n" * 3, text=True,
                                   capture_output=True).stdout
        path = re.search(r"^Picture: \S.*\n(?:\S.*\n)*    (/.*)$", shown, re.MULTILINE)
        self.assertTrue(path, shown)
        self.assertTrue(Path(path[1]).samefile(ROOT / "lessons/pictures/12-dot.svg"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
