"""ONNX's own cases, read where Debian's libonnx-testdata and the onnx package have them."""
import sys
import unittest

from node_cases import DISPUTED, debian_cases, newest_cases, outcomes


class NodeCases(unittest.TestCase):
    def check(self, cases, backend, least, disputed=()):
        found = outcomes(cases, backend)
        self.assertEqual(found["failed"], {})
        self.assertEqual({name: said for name, said in found["wrong"].items() if name not in disputed}, {})
        self.assertGreaterEqual(len(found["passed"]), least)
        for said in found["refused"].values():
            self.assertRegex(said, r"^uir does not support \w")

    def test_debians_in_optimized_c(self):
        cases = list(debian_cases())
        self.assertEqual(len(cases), 878)
        self.check(cases, "c", 859)

    def test_debians_models_from_old_exporters(self):
        kinds = ("pytorch-converted", "pytorch-operator", "simple")
        self.check([case for kind in kinds for case in debian_cases(kind)], "oracle", 132)

    def test_the_newest_on_the_oracle(self):
        self.check(newest_cases(), "oracle", 1944, DISPUTED)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
