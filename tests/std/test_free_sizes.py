"""The functions of std take free sizes. Their loops and their gradients' give the fixed sizes' bits."""
import sys
import unittest
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import CommandTest  # noqa: E402

PROGRAM = """use std
%h = size 9 min=4 max=300
%w = size 12 min=4 max=300
%a = param slot=0 dtype=f32 shape=[4, %h, %w]
%b = param slot=1 dtype=f32 shape=[4, 2, 3, 3]
%loss = param slot=2 dtype=f32 shape=[]
%x = load %a
%k = load %b
%t = call transpose %x
%rows = permute %x axes=[1, 2, 0]
%batch = expand %x shape=[2, 4, %h, %w]
%taps = const [0.25, 0.5, 0.25]
%y {call}
%places = iota like=%y axis=-1
%angles = cast %places dtype=f32
%weights = sin %angles
%terms = mul %y %weights
%total = call sum %terms
%done = store %loss %total
"""
CALLS = ["matmul %x %t", "conv2d %x %k stride=2 padding=1 groups=2",
         "conv_transpose2d %x %k stride=2", "max_pool2d %x kernel_size=3 stride=2 padding=1", "avg_pool2d %x",
         "var %x axis=[1, 2]", "log_softmax %x axis=1", "layer_norm %x", "group_norm %batch 2", "gelu %x",
         "attention %x %x %x causal=true", "multi_head_attention %rows %rows %rows 2", "sort %x",
         "resize_bilinear %x %w %h", "resize_nearest %x 5 7", "separable_filter %x %taps %taps",
         "box_blur %x", "opening %x", "merge_axes %x"]


class FreeSizes(CommandTest):
    def results(self, program, names, *flags):
        self.uirc("run", program, "--in", "in.npz", *flags, *(f"--out={name}={name}.npy" for name in names))
        return [np.load(f"{name}.npy").tobytes() for name in names]

    def test_each_kind_of_function(self):
        random = np.random.default_rng(0)
        for call in CALLS:
            with self.subTest(call):
                Path("f.uir").write_text(PROGRAM.format(call=f"= call {call}"))
                names = ["loss"]
                if not call.startswith("sort"):
                    Path("f.uir").write_text(self.uirc("grad", "f.uir", "--wrt", "a", "--with-results"))
                    names.append("d_a")
                Path("loops.uir").write_text(self.uirc("lower", "f.uir"))
                for h, w in [(4, 4), (7, 10)]:
                    np.savez("in.npz", a=random.random((4, h, w), "f4"), b=random.random((4, 2, 3, 3), "f4"),
                             d_loss=1)
                    self.assertEqual(self.results("loops.uir", names),
                                     self.results("f.uir", names, "-D", f"h={h}", "-D", f"w={w}"))


if __name__ == "__main__":
    unittest.main()
