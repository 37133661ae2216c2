"""Checks the manual against uirc: its examples, its coverage and its links.

Usage: test_docs.py PATH_TO_UIRC
"""
import re
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from pages import ROOT, UIRC, PageChecks, blocks  # noqa: E402

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def doc(name):
    return (ROOT / "docs" / name).read_text()


def section(text, heading):
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


class Manual(PageChecks, unittest.TestCase):
    pages = PAGES

    def assert_documented(self, words, text):
        self.assertTrue(words)
        self.assertEqual([word for word in words if not re.search(f"`{re.escape(word)}[` ]", text)], [])

    def test_every_op_is_documented(self):
        ops = re.findall(r'X\(\w+, +"(\w+)"', (ROOT / "uir/op.h").read_text())
        self.assert_documented(ops, doc("language.md"))

    def test_every_directive_is_documented_and_has_an_example(self):
        table = (ROOT / "passes/schedule/schedule.cpp").read_text().split("kVerbs = {{")[1].split("}};")[0]
        verbs = re.findall(r'\{"(\w+)",', table)
        pages = ["schedules.md", "gpu_schedules.md"]
        self.assert_documented(verbs, "".join(map(doc, pages)))
        examples = "".join(text for page in pages for text in blocks(ROOT / "docs" / page, "sched"))
        self.assertEqual(set(verbs) - set(re.findall(r"^\w+", examples, re.MULTILINE)), set())

    def test_every_command_and_flag_is_documented(self):
        listing = self.execute(UIRC, "--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
        commands = re.findall(r"^  (\w[\w-]*)", listing, re.MULTILINE)
        text = doc("commands.md")
        self.assert_documented([f"uirc {command}" for command in commands], text)
        for command in commands:
            with self.subTest(command=command):
                usage = self.execute(UIRC, command, "--help").stdout
                spellings = re.findall(r"^  (-\S+)", usage, re.MULTILINE)
                flags = set(",".join(spellings).split(",")) - {"-h", "--help"}
                own = section(text, f"uirc {command}")
                self.assertIn("-h,--help", spellings)
                if flags:
                    self.assert_documented(flags, own + section(text, "Shared flags"))
                self.assertEqual(set(re.findall(r"^\| `(-[\w-]+)", own, re.MULTILINE)) - flags, set())

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
