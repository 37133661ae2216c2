"""The TextMate grammars have the words of uirc's own tables, and the extension names files that exist."""
import json
import re
import unittest

from client import ROOT, ServerTest

EXTENSION = ROOT / "lsp/vscode"


def rules(name):
    return json.loads((EXTENSION / f"syntaxes/{name}.tmLanguage.json").read_text())["repository"]


def words(rule):
    """The last list of alternatives in a rule's pattern."""
    return set(re.findall(r"\(([\w|]+)\)", rule["match"])[-1].split("|"))


class Grammar(ServerTest):
    def offered(self, text, language):
        self.client.open(text + "|", language=language)
        return {item["label"].rstrip("=") for item in self.client.ask("completion")}

    def test_programs(self):
        grammar = rules("uir")
        ops = self.offered("%a = ", "uir")
        rows = (ROOT / "uir/op.h").read_text()
        self.assertEqual(ops - {"call"}, set(re.findall(r'X\(\w+, +"(\w+)"', rows)))
        self.assertLess(words(grammar["declaration-op"]) | words(grammar["structure-op"]), ops)
        for op in ops:
            self.assertEqual(re.match(grammar["value-op"]["match"], f"%a = {op} %b")[3], op)
        attributes = set().union(*(self.offered(f"%a = {op} 1 1 1 ", "uir") for op in ops - {"call"}))
        self.assertEqual(words(grammar["attribute"]), attributes)
        for key in attributes:
            self.assertEqual(words(grammar[key]) if key in grammar else set(),
                             self.offered(f"%a = pad {key}=", "uir") - {"true", "false"}, key)

    def test_schedules(self):
        grammar = rules("uir-schedule")
        verbs = self.offered("uir-schedule 1\n", "uir-schedule")
        self.assertEqual(words(grammar["directive"]), verbs)
        options = {key: verb for verb in verbs
                   for key in self.offered(f"uir-schedule 1\n{verb} a ", "uir-schedule")}
        self.assertTrue(options)
        for key, verb in options.items():
            self.assertEqual(words(grammar[key]),
                             self.offered(f"uir-schedule 1\n{verb} a {key}=", "uir-schedule"))

    def test_the_manifest(self):
        manifest = json.loads((EXTENSION / "package.json").read_text())
        self.assertEqual(f"uirc {manifest['version']}\n", self.uirc("--version"))
        self.assertTrue((EXTENSION / manifest["main"]).is_file())
        for language in manifest["contributes"]["languages"]:
            self.assertIn("comments", json.loads((EXTENSION / language["configuration"]).read_text()))
        for entry in manifest["contributes"]["grammars"]:
            grammar = json.loads((EXTENSION / entry["path"]).read_text())
            self.assertEqual(grammar["scopeName"], entry["scopeName"])
            self.assertEqual([use["include"][1:] for use in grammar["patterns"]], list(grammar["repository"]))


if __name__ == "__main__":
    unittest.main()
