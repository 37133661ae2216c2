"""Runs the example notebook in a real kernel, and looks at what its cells show."""
import unittest
import xml.etree.ElementTree as xml

import nbclient
import nbformat
from support import ROOT, CommandTest

import uir


def executed(notebook, **options):
    nbclient.NotebookClient(notebook, kernel_name="python3", timeout=300, **options).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


class Notebooks(CommandTest):
    def test_the_example_shows_programs_diagnostics_pictures_and_results(self):
        outputs = executed(nbformat.read(ROOT / "examples/python/tour.ipynb", 4))
        shown = [output.data for output in outputs if "data" in output]
        texts = [each["text/plain"] for each in shown]
        self.assertIn("array([210., 321., 432.,  43.], dtype=float32)", texts)
        pages = "".join(each.get("text/html", "") for each in shown)
        self.assertIn("error[bounds]", pages)
        self.assertIn(">call</span> softmax", pages)
        pictures = [xml.fromstring(each["image/svg+xml"]) for each in shown if "image/svg+xml" in each]
        self.assertEqual(len(pictures), 2)

    def test_a_rejected_cell_fails_with_its_diagnostics_alone(self):
        broken = "%%uir broken\n%x = param slot=0 dtype=f32 shape=[2]\n%y = lod %x"
        cells = ["%load_ext uir", broken, "broken"]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        said, missing = executed(notebook, allow_errors=True)
        self.assertIn("there is no op 'lod'", said.text)
        self.assertEqual(missing.ename, "NameError")

    def test_text_stays_text(self):
        page = uir.parse("# <script>&\n%x = param slot=0 dtype=f32 shape=[]\n")._repr_html_()
        self.assertEqual("".join(xml.fromstring(page).itertext()),
                         "# <script>&\n%x = param slot=0 dtype=f32 shape=[]\n")
        with self.assertRaises(uir.Rejected) as caught:
            uir.parse("%x = <b>\n")
        self.assertIn("%x = <b>", xml.fromstring(caught.exception.diagnostics[0]._repr_html_()).text)


if __name__ == "__main__":
    unittest.main()
