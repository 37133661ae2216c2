"""Every bundled exercise is sound."""
import json
import unittest

from harness import ROOT, CommandTest


class Bundled(CommandTest):
    def test_solutions_pass_starters_fail_and_each_mistake_gets_its_own_hint(self):
        checked = json.loads(self.uirc("exercises", "--check", "--json"))
        self.assertEqual({entry["id"]: entry["flaws"] for entry in checked},
                         {folder.name: [] for folder in (ROOT / "exercises").iterdir()})


if __name__ == "__main__":
    unittest.main()
