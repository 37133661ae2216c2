"""What the language server says of programs and schedules."""
import json
import random
import re
import unittest
from pathlib import Path
from urllib.parse import unquote

from client import ROOT, UIRC, URI, Refused, ServerTest

ROWS = """\
%n = size 3
%x = param slot=0 dtype=i32 shape=[2, %n]
%y = param slot=1 dtype=i32 shape=[2]
%i = range 2
%to = shrink %y %i shape=[]
%j = range %n
%back = sub 2 %j      # <b>%j</b> from the end
%at = shrink %x %i %back shape=[]
%term = load %at
%write = store %to %term
%row = end %write %j
%rows = end %row %i
"""
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}
SCHEDULE = "file:///test.sched"


def at(text, before, source=ROWS):
    """The source, with the cursor between two pieces of it."""
    assert text + before in source
    return source.replace(text + before, f"{text}|{before}", 1)


class Diagnostics(ServerTest):
    def test_they_are_those_of_uirc_check(self):
        starter = ROOT / "exercises/conv1d-padded/starter.uir"
        for text in (starter.read_text(), ROWS.replace("load", "lod"), ROWS + "%spare = add %n 1\n"):
            Path("p.uir").write_text(text)
            report = self.call(UIRC, "check", "p.uir", "--json", status=0 if "%spare" in text else 1)
            expected = [(d["code"], 1 if d["severity"] == "error" else 2, d["line"] - 1, d["column"] - 1,
                         "\n".join([d["message"], *d["notes"]]))
                        for d in json.loads(report.stdout)["diagnostics"]]
            self.assertTrue(expected)
            self.assertEqual([(d["code"], d["severity"], *d["range"]["start"].values(), d["message"])
                              for d in self.client.open(text)], expected)

    def test_they_follow_changes_and_go_with_the_file(self):
        self.assertEqual(self.client.open(ROWS), [])
        self.client.notify("textDocument/didChange", textDocument={"uri": URI, "version": 7},
                           contentChanges=[{"text": ROWS.replace("sub 2", "sub 3")}])
        published = self.client.published()
        self.assertEqual((published["version"], [d["code"] for d in published["diagnostics"]]),
                         (7, ["bounds"]))
        self.client.notify("textDocument/didClose", textDocument={"uri": URI})
        self.assertEqual(self.client.published(), {"uri": URI, "diagnostics": []})
        self.assertRaisesRegex(Refused, "not open", self.client.ask, "hover")

    def test_a_flood_is_cut_short(self):
        found = self.client.open("?\n" * 600)
        self.assertEqual(len(found), 500)
        self.assertIn("there are more", found[-1]["message"])

    def test_columns_in_every_encoding_with_any_line_end_and_a_mark(self):
        for offered, chosen in ([], "utf-16"), (["utf-8", "utf-16"], "utf-8"), (["latin", "utf-32"],
                                                                                "utf-32"):
            client = self.connect(general={"positionEncodings": offered})
            self.assertEqual(client.capabilities["positionEncoding"], chosen)
            for mark, end in ("", "\n"), ("\ufeff", "\r\n"), ("\ufeff", "\r"):
                with self.subTest(encoding=chosen, end=end):
                    lines = ["%a\u00a0=\u00a0neg\u00a0%zz # é😀", "%b = add 😀é😀 %|a", ""]
                    found = client.open(mark + end.join(lines))
                    self.assertEqual([client.covered(d["range"]) for d in found], ["%zz", "😀"])
                    self.assertEqual(client.covered(client.ask("hover")["range"]), "%a")
                    self.assertEqual(client.edited(client.ask("rename", newName="c")["changes"][URI]),
                                     client.text.replace("%a", "%c"))


class Facts(ServerTest):
    def hover(self, text, **how):
        self.client.open(text, **how)
        result = self.client.ask("hover")
        return result and result["contents"]["value"]

    def test_hover_on_names(self):
        self.assertEqual(self.hover(at("%i %b", "ack")),
                         "%back = sub 2 %j  # <b>%j</b> from the end\n\n"
                         "type: i32\nshape: [] (1 element)\ninterval: [0, 2]\nruns: in %j, inside %i")
        self.assertIn("type: view of i32 [2, 3]\nshape: [2, 3] (6 elements)",
                      self.hover(at("shrink %x", " ")))
        self.assertIn("type: effect\nbuffer: %y", self.hover(at("", "%write")))
        self.assertIsNone(self.hover(at("<b>%", "j")))
        self.assertIsNone(self.hover("%a = neg %no|where"))

    def test_in_markdown_the_users_text_is_code(self):
        self.client = self.connect(textDocument={"hover": {"contentFormat": ["markdown"]}})
        self.assertRegex(self.hover(at("", "%back")), r"\A```uir\n%back.*<b>.*\n```\n\n- type: `i32`\n")

    def test_hover_on_every_op(self):
        rows = (ROOT / "uir/op.h").read_text()
        for op, usage in re.findall(r'X\((?!Free)\w+, +"(\w+)",.*"(.*)"', rows):
            heading = re.escape(f"{op} {usage}".strip())
            self.assertRegex(self.hover(f"%a = |{op} ["), rf"\A{heading}\n\n\w.*\.")
        self.assertIn("mode: constant, edge, reflect, wrap", self.hover("%a = pad %b mo|de="))

    def test_a_broken_line_leaves_the_others_their_facts(self):
        text = at("", "%back").replace("load %at", "load [")
        self.assertIn("interval: [0, 2]", self.hover(text))
        self.assertEqual(self.hover(at("%to %t", "erm").replace("load %at", "load [")), "%term = load [")

    def test_inlay_hints(self):
        self.client.open(ROWS)
        hints = self.client.ask("inlayHint", range={"start": {"line": 6, "character": 0},
                                                    "end": {"line": 7, "character": 99}})
        lines = ROWS.splitlines()
        self.assertEqual([(*hint["position"].values(), hint["label"]) for hint in hints],
                         [(6, len(lines[6]), "i32 · [0, 2] · in %j"),
                          (7, len(lines[7]), "view of i32 · in %j")])

    def test_semantic_tokens(self):
        self.client.open("\n%a = cast\u00a01 dtype=u8 # 😀\n%b")
        types = self.client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
        data = self.client.ask("semanticTokens/full")["data"]
        self.assertEqual([(*data[k:k + 3], types[data[k + 3]]) for k in range(0, len(data), 5)],
                         [(1, 0, 2, "variable"), (0, 5, 4, "keyword"), (0, 5, 1, "number"),
                          (0, 2, 5, "property"),
                          (0, 6, 2, "type"), (0, 3, 4, "comment"), (1, 0, 2, "variable")])


class Names(ServerTest):
    def renamed(self, text, name):
        self.client.open(text)
        return self.client.edited(self.client.ask("rename", newName=name)["changes"][URI])

    def test_definition_and_references(self):
        self.client.open(at("[2, %n", "]") + "%more = add %n [ %nn")
        self.assertEqual(self.client.ask("definition"), {"uri": URI, "range": {
            "start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 2}}})
        for with_definition, lines in (True, [0, 1, 5, 12]), (False, [1, 5, 12]):
            found = self.client.ask("references", context={"includeDeclaration": with_definition})
            self.assertEqual([place["range"]["start"]["line"] for place in found], lines)
        self.assertEqual([mark["kind"] for mark in self.client.ask("documentHighlight")], [3, 2, 2, 2])

    def test_rename_spares_comments_and_longer_names(self):
        self.assertEqual(self.renamed(at("", "%j ="), "%k"),
                         ROWS.replace("%j", "%k").replace("<b>%k", "<b>%j"))
        self.assertEqual(self.renamed(at("", "%row ="), "0"), re.sub(r"%row\b", "%0", ROWS))
        self.assertEqual(self.renamed(at("", "%row ="), "row"), ROWS)

    def test_rename_parts_a_name_that_is_defined_twice(self):
        twice = "%a = const 1\n%a = neg %a\n%b = neg %a\n"
        self.assertEqual(self.renamed(at("", "%a = neg", twice), "c"),
                         "%a = const 1\n%c = neg %a\n%b = neg %c\n")
        self.assertEqual(self.renamed(at("neg %", "a", twice), "c"),
                         "%c = const 1\n%a = neg %c\n%b = neg %a\n")

    def test_rename_refuses(self):
        self.client.open(at("", "%j =") + "%z = neg %missing")
        for name in ("", "%", "%%a", "a b", "a-b", "é", "a\n", "a#", "a\0"):
            self.assertRaisesRegex(Refused, "is not a name", self.client.ask, "rename", newName=name)
        self.assertRaisesRegex(Refused, "%i is already defined on line 4", self.client.ask, "rename",
                               newName="i")
        self.assertRaisesRegex(Refused, "already used on line 13", self.client.ask, "rename",
                               newName="missing")
        self.client.open(at("= ra", "nge"))
        self.assertRaisesRegex(Refused, "only a name", self.client.ask, "prepareRename")


class Completion(ServerTest):
    def offers(self, text, **how):
        self.client.open(text, **how)
        return " ".join(item["label"] for item in self.client.ask("completion"))

    def test_ops_attributes_and_words(self):
        self.assertIn("shrink", self.offers("%a = sh|").split())
        self.assertEqual(self.offers("%a = param |"), "slot= dtype= shape= stream= strided= blocks=")
        self.assertEqual(self.offers("%a = param slot=0 d| shape=[2]"), "dtype= stream= strided= blocks=")
        self.assertEqual(self.offers("%a = const [1, 2] |"), "dtype= like=")
        self.assertEqual(self.offers("%a = range 4 kind=v|"), "serial unroll vector parallel block thread")
        for text in ("%a|", "%a = # |", "%a = add 1 2 |", ROWS + "%a = const [|"):
            self.assertEqual(self.offers(text), "")

    def test_names_in_scope(self):
        self.assertEqual(self.offers(ROWS.replace("sub 2 %j", "sub 2 %|")), "%j %to %i %y %x %n")
        self.assertEqual(self.offers(ROWS.replace("%rows =", "%a = neg |\n%rows =")), "%row %to %i %y %x %n")
        self.assertEqual(self.offers(ROWS + "%a = alloc shape=[2, |"), "%n")
        self.assertEqual(self.offers("junk here\n%half =\n%a = shrink %half |"), "%half shape=")

    def test_an_item_replaces_what_is_typed(self):
        self.client.open("%count = size 3\n%a = add\u00a0%co| 1")
        edit = self.client.ask("completion")[0]["textEdit"]
        self.assertEqual(self.client.edited([edit]), "%count = size 3\n%a = add\u00a0%count 1")

    def test_schedules(self):
        self.assertEqual(self.offers("# a\n|", uri=SCHEDULE), "uir-schedule 1")
        self.assertIn("compute_at", self.offers("uir-schedule 1\nco|", uri=SCHEDULE).split())
        self.assertEqual(self.offers("uir-schedule 1\nsplit %a.0 b c 4 |", uri=SCHEDULE), "tail= part=")
        self.assertEqual(self.offers("uir-schedule 1\nunroll b 4 tail=|", uri=SCHEDULE),
                         "peel guard shift mask")
        self.assertEqual(self.offers("uir-schedule 1\ninline %a |", uri=SCHEDULE), "")
        found = self.client.open("uir-schedule 1\r\nsp|lit 😀é a b 4\r\nsplt\r\n", "untitled:1",
                                 "uir-schedule")
        self.assertEqual([self.client.covered(d["range"]) for d in found], ["😀", "splt"])
        self.assertIn("did you mean split?", found[1]["message"])
        self.assertIn("split LOOP NEW NEW N", self.client.ask("hover")["contents"]["value"])
        self.assertIsNone(self.client.ask("formatting"))


class Formatting(ServerTest):
    def formatted(self, text):
        self.client.open(text)
        return self.client.edited(self.client.ask("formatting"))

    def test_it_gives_what_uirc_fmt_gives(self):
        numbers = random.Random(1)
        pieces = ["", "", " \t", "\u00a0", "# é😀 ", "%a=add  1 2", " %b = const [1 2,]#c", "%c = size 1"]
        for _ in range(40):
            text = "\n".join(numbers.choices(pieces, k=numbers.randrange(8)))
            expected = self.uirc("fmt", "-", stdin=text)
            self.assertEqual(self.formatted(text), expected)
            if "\n" in text:
                self.assertEqual(self.formatted("\ufeff" + text.replace("\n", "\r\n")),
                                 "\ufeff" + expected.replace("\n", "\r\n"))
            self.client.open(expected)
            self.assertEqual(self.client.ask("formatting"), [])

    def test_lines_that_cannot_be_read_stay(self):
        self.assertEqual(self.formatted("%a=size 1\n  %b =  add [1 # x\n\n\n ?\n%c=neg  %b"),
                         "%a = size 1\n  %b =  add [1 # x\n\n ?\n%c = neg %b\n")


class HalfTyped(ServerTest):
    def test_every_request_is_answered_at_every_keystroke(self):
        numbers = random.Random(2)
        cuts = [ROWS[:k] + "|" for k in range(0, len(ROWS), 2)]
        for _ in range(150):
            start = numbers.randrange(len(ROWS))
            typed = numbers.choice(["", "[", "]", "=", "%", " ", "😀", "\n", "%i", "end", "\0"])
            cuts.append(ROWS[:start] + typed + "|" + ROWS[start + numbers.randrange(9):])
        for text in cuts:
            with self.subTest(text=text):
                for diagnostic in self.client.open(text):
                    self.assertIn("code", diagnostic)
                    self.client.covered(diagnostic["range"])
                for what in ("hover", "completion", "definition", "references", "semanticTokens/full"):
                    self.client.ask(what)
                self.client.ask("inlayHint", range=WHOLE)
                formatted = self.client.edited(self.client.ask("formatting"))
                self.assertEqual(re.sub(r"[\s,]", "", formatted), re.sub(r"[\s,]", "", self.client.text))


class Calls(ServerTest):
    SOURCE = """use std
use "my lib.uir"
# Twice over.
func twice %x by=2
  %y = mul %x %by
  return %y %x
%x = const [[1.5]]
%y %same = call twice %x
%z = call matmul %y %same
%w = call half %z
"""

    def place(self, text, before):
        Path("my lib.uir").write_text("\nfunc half %x\n%y = div %x 2\nreturn %y\n")
        address = Path("a.uir").resolve().as_uri()
        self.assertEqual(self.client.open(at(text, before, self.SOURCE), address), [])
        found = self.client.ask("definition")
        return found["uri"], *found["range"]["start"].values()

    def test_a_definition_is_in_the_same_scope(self):
        self.assertEqual(self.place("mul %", "x")[1:], (3, 11))
        self.assertEqual(self.place("%x %", "by")[1:], (3, 14))
        self.assertEqual(self.place("call twice %", "x")[1:], (6, 0))
        self.assertEqual(self.place("matmul %y %", "same")[1:], (7, 3))
        self.assertEqual(self.place("matmul %", "y")[1:], (7, 0))
        self.assertIn("f32 [1, 1]", self.client.ask("hover")["contents"]["value"])
        self.assertEqual(len(self.client.ask("references")), 2)

    def test_a_function_is_found_in_its_file(self):
        self.assertEqual(self.place("call tw", "ice")[1:], (3, 5))
        self.assertIn("Twice over.", self.client.ask("hover")["contents"]["value"])
        self.assertEqual(self.place("call ha", "lf"), (Path("my lib.uir").resolve().as_uri(), 1, 5))
        uri, line, column = self.place("call mat", "mul")
        text = Path(unquote(uri.removeprefix("file://"))).read_text()
        self.assertTrue(text.split("\n")[line][column:].startswith("matmul "))
        self.assertLess({"twice", "half", "matmul"}, {item["label"] for item in self.client.ask("completion")}
                        | {""})


if __name__ == "__main__":
    unittest.main()
