"""Real Neovim, headless, with lsp/neovim.lua as its whole configuration.

It is the first `nvim` on the PATH, so another version is tried by putting that one first.
"""
import json
import os
import shutil
import unittest
from pathlib import Path

from client import ROOT, UIRC, CommandTest

PROGRAM = """\
%x = param slot=0 dtype=i32 shape=[4]
%y=param slot=1 dtype=i32 shape=[4]
%i = range 4
\u00a0%j = sub %i 1 # é😀


%from\u00a0=\u00a0shrink\u00a0%x\u00a0%j shape=[]
%to = shrink %y %i shape=[]
%value = load %from
%write = store %to %value
%loop = end %write %i
%half = add 😀😀😀 %i é %j
"""


class Neovim(CommandTest):
    def test_a_session_on_a_file_with_a_mark_and_crlf(self):
        shutil.copy(ROOT / "lsp/neovim.lua", "init.lua")
        Path("shift.uir").write_text(PROGRAM, encoding="utf-8-sig", newline="\r\n")
        Path("rows.sched").write_text("uir-schedule 1\nsplit %i a b 4 😀é\n", encoding="utf-8")
        homes = {f"XDG_{name}_HOME": str(Path(name).resolve()) for name in ("CONFIG", "DATA", "STATE",
                                                                            "CACHE")}
        done = self.call("timeout", "300", "nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua",
                         "-S", ROOT / "tests/lsp/neovim.lua", PATH=f"{UIRC.parent}:{os.environ['PATH']}",
                         **homes)
        seen = json.loads(Path("seen.json").read_text())
        self.assertIsNone(seen.get("problem"), done.stderr)
        self.assertNotRegex(done.stderr, "(?i)error|deprecated")

        self.assertEqual([found[:2] for found in seen["diagnostics"]], [["bounds", "%j"], ["syntax", "😀"]])
        self.assertIn("\nhelp: ", seen["diagnostics"][0][2])
        self.assertRegex(seen["hover"], r"(?s)%j = sub %i 1  # é😀.*interval: `?\[-1, 2\]")
        self.assertEqual(seen["definition"], [4, len("\u00a0".encode())])
        renamed = PROGRAM.replace("%j", "%left").splitlines()
        self.assertEqual(seen["renamed"], renamed)
        self.assertFalse(seen["mended"])
        formatted = self.uirc("fmt", "-", stdin="\n".join(renamed[:-1]).replace("sub %i 1", "sub %i 0"))
        self.assertEqual(Path("shift.uir").read_bytes(), formatted.replace("\n", "\r\n").encode("utf-8-sig"))
        if "hint" in seen:
            self.assertEqual(seen["hint"], "i32 · [0, 3] · in %i")
        self.assertEqual([found[:2] for found in seen["schedule"]], [["syntax", "😀"]])
        self.assertEqual(seen["clients"], 1)


if __name__ == "__main__":
    unittest.main()
