"""The programs of examples/library, against numpy."""
import re
import sys
import unittest
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import UIRC, CommandTest  # noqa: E402

BUILT = UIRC.parent / "examples/library"

DIVISIONS = """
%x = param slot=0 dtype=i32 shape=[256]
%y = param slot=1 dtype=i32 shape=[5, 256]
%signed = load %x
%natural = and %signed 255
%a = div %natural 8
%b = mod %natural 16
%c = div %signed 4
%d = mod %signed 4
%e = div %natural 6
%rows = concat %a %b %c %d %e axis=0
%table = reshape %rows shape=[5, 256]
%done = store %y %table
"""


class Examples(CommandTest):
    def test_einsum(self):
        extents = {"b": 2, "i": 5, "j": 19, "k": 9, "I": 1}
        numbers = np.random.default_rng(0)
        for text in ("ij,jk->ik", "bij,bkj->bki", "ii->i", "ii", "ji", "i,j->ij", "i,ij,j", "kI,->Ik", "->"):
            with self.subTest(einsum=text):
                operands = [numbers.normal(size=[extents[letter] for letter in letters])
                            for letters in text.split("->")[0].split(",")]
                done = self.call(BUILT / "einsum", text, *("x".join(map(str, a.shape)) for a in operands),
                                 stdin=" ".join(repr(float(n)) for a in operands for n in a.flat))
                np.testing.assert_allclose(np.array(done.stdout.split(), float),
                                           np.einsum(text, *operands).ravel(), atol=1e-12, rtol=0)

    def test_einsum_says_what_is_wrong(self):
        for words, cause in ((["ij,jk", "2x3", "4x5"], "j has two"), (["i->j", "2"], "of the output"),
                             (["i->ii", "2"], "of the output"), (["i,i", "2"], "one shape for each"),
                             (["ij", "2"], "one extent"), (["i+j", "2"], "letters, commas"),
                             (["i", "two"], "no shape"), (["i", "0"], "error[shape]"),
                             (["i", "3"], "too few numbers")):
            with self.subTest(words=words):
                self.assertIn(cause, self.call(BUILT / "einsum", *words, stdin="1 2", status=1).stderr)

    def test_the_pass_shifts_only_where_that_is_right(self):
        text = self.call(BUILT / "shift_pass", stdin=DIVISIONS).stdout
        self.assertEqual(re.findall(r"= ((?:div|mod|shr|and) .*)", text),
                         ["and %signed 255", "shr %natural 3", "and %natural 15", "div %signed 4",
                          "mod %signed 4", "div %natural 6"])
        Path("shifted.uir").write_text(text)
        x = np.arange(-128, 128, dtype=np.int32)
        np.save("x.npy", x)
        self.uirc("run", "shifted.uir", "--in", "x=x.npy", "--out", "y=y.npy")
        np.testing.assert_array_equal(np.load("y.npy"), [x % 256 // 8, x % 16, np.trunc(x / 4), np.fmod(x, 4),
                                                         x % 256 // 6])

    def test_gradient_descent_learns_sobels_filter(self):
        losses, _, kernel = self.call(BUILT / "learn_kernel").stdout.rpartition("step")
        losses = [float(loss) for loss in re.findall(r"loss (\S+)", losses)]
        self.assertEqual(losses, sorted(losses, reverse=True))
        self.assertGreater(losses[0], 1)
        np.testing.assert_allclose(np.loadtxt(kernel.splitlines()[1:]), np.outer([1, 2, 1], [-1, 0, 1]),
                                   atol=1e-3)


if __name__ == "__main__":
    unittest.main()
