"""Runs the Python sessions that the manual shows."""
import doctest
import shutil
import sys
import unittest
from pathlib import Path

from support import ROOT, UIRC, CommandTest

sys.path.insert(0, str(ROOT / "tests/support"))
sys.argv.insert(1, str(UIRC))
from pages import blocks, save_files  # noqa: E402
sys.argv.pop(1)


class Manual(CommandTest):
    def test_sessions_print_what_is_shown(self):
        save_files(ROOT / "README.md", Path())
        shutil.copy("/usr/share/libonnx-testdata/data/node/test_softmax_example/model.onnx", ".")
        session = "\n".join(text for page in ("README.md", "docs/python.md")
                            for text in blocks(ROOT / page, "pycon"))
        test = doctest.DocTestParser().get_doctest(session, {"__name__": "__main__"}, "the manual", None, 0)
        failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
        self.assertEqual(failed, 0)
        self.assertGreater(tried, 10)


if __name__ == "__main__":
    unittest.main()
