""".npz and .safetensors files fill params by name."""
import json
import struct
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest

LAYER = """use std
%n = size 1 max=100
%x = param slot=0 dtype=f32 shape=[%n, 3]
%fc_weight = param slot=1 dtype=f32 shape=[2, 3]
%y = param slot=2 dtype=f32 shape=[%n, 2]
%input = load %x
%weight = load %fc_weight
%product = call linear %input %weight
%done = store %y %product
"""
X = np.arange(12, dtype=np.float32).reshape(4, 3)
WEIGHT = np.array([[1, -2, 0.5], [256, 0, 0.125]], np.float32)


def save_safetensors(name, tensors, change=lambda header: None):
    """`tensors` has a dtype's name and an array of its bits for each."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for key, (dtype, array) in tensors.items():
        header[key] = dict(dtype=dtype, shape=array.shape, data_offsets=[len(data), len(data) + array.nbytes])
        data += array.tobytes()
    change(header)
    text = json.dumps(header).encode() + b"  "
    Path(name).write_bytes(struct.pack("<Q", len(text)) + text + data)


class Bundles(CommandTest):
    def setUp(self):
        super().setUp()
        Path("layer.uir").write_text(LAYER)
        np.save("x.npy", X)

    def gives(self, expected, *inputs):
        self.uirc("run", "layer.uir", *(word for one in inputs for word in ("--in", one)), "--out", "y=y.npy")
        np.testing.assert_array_equal(np.load("y.npy"), expected)

    def refuses(self, source, *causes):
        self.refused(["run", "layer.uir", "--in", "x=x.npy", "--in", source], *causes)

    def test_an_npz_fills_params_and_sets_sizes(self):
        for save in (np.savez, np.savez_compressed):
            save("all=1.npz", fc_weight=np.asfortranarray(WEIGHT), x=X.astype(np.int64), unused=["a"])
            self.gives(X @ WEIGHT.T, "all=1.npz")

    def test_halves_in_safetensors(self):
        brain = (WEIGHT.view(np.uint32) >> 16).astype(np.uint16)
        for stored in (("F32", WEIGHT), ("F16", WEIGHT.astype(np.float16)), ("BF16", brain)):
            save_safetensors("model", {"other": ("F8_E4M3", np.ones(5, np.uint8)), "fc.weight": stored})
            self.gives(X @ WEIGHT.T, "model", "x=x.npy")

    def test_weights_stay_halves_in_a_product(self):
        weight, x = np.arange(24 * 40).reshape(24, 40) % 61, np.arange(40).reshape(1, 40)
        np.savez("all.npz", fc_weight=weight, x=x)
        for dtype in ("f16", "bf16"):
            Path("layer.uir").write_text(LAYER.replace("f32 shape=[2, 3]", f"{dtype} shape=[24, 40]")
                                         .replace("%n, 3", "1, 40").replace("%n, 2", "1, 24"))
            self.uirc("run", "layer.uir", "-O", "--in", "all.npz", "--out", "y=y.npy")
            np.testing.assert_array_equal(np.load("y.npy"), x @ weight.T)

    def test_a_named_input_goes_before_a_bundle(self):
        np.savez("all.npz", fc_weight=WEIGHT, x=X[:1])
        self.gives(X @ WEIGHT.T, "all.npz", "x=x.npy")

    def test_one_tensor_of_a_bundle(self):
        np.savez("two.npz", WEIGHT, x=X)
        np.savez("one.npz", WEIGHT)
        self.gives(X @ WEIGHT.T, "x=two.npz", "fc_weight=two.npz:arr_0")
        self.gives(X @ WEIGHT.T, "x=two.npz", "fc_weight=one.npz")

    def test_names_that_do_not_fit(self):
        np.savez("two.npz", a=WEIGHT, b=X)
        self.refuses("two.npz", "none of its tensors", "a and b")
        self.refuses("fc_weight=two.npz", "no tensor 'fc_weight'", "two.npz:NAME")
        self.refuses("fc_weight=two.npz:b", "[4, 3]", "[2, 3]")
        self.refuses("x.npy", "NAME=SOURCE")
        np.savez("alike.npz", **{"fc.weight": WEIGHT, "fc/weight": WEIGHT})
        self.refuses("alike.npz", "both fc.weight and fc/weight")
        np.savez("w.npz", fc_weight=WEIGHT)
        self.refused(["run", "layer.uir", "--in", "w.npz", "--in", "w.npz"], "given twice")

    def test_a_value_that_the_param_cannot_hold(self):
        np.savez("w.npz", fc_weight=WEIGHT.astype(np.float64) + 0.1)
        self.refuses("w.npz", "w.npz:fc_weight", "1.1")

    def test_damaged_safetensors(self):
        for changes, cause in [(dict(dtype="F8_E5M2"), "F8_E5M2"), (dict(data_offsets=[0, 20]), "24 bytes"),
                               (dict(data_offsets=[8, 32]), "cut short"), (dict(shape=[-2, -3]), "damaged"),
                               (dict(shape=[2 ** 40] * 3), "too large"), (dict(shape="big"), "damaged")]:
            save_safetensors("w", {"fc_weight": ("F32", WEIGHT)}, lambda h: h["fc_weight"].update(changes))
            self.refuses("w", "w:fc_weight", cause)
        Path("w").write_bytes(Path("w").read_bytes()[:30])
        self.refuses("w", "cut short in its header")

    def test_damaged_npz(self):
        np.savez("w.npz", fc_weight=WEIGHT)
        whole = Path("w.npz").read_bytes()
        Path("w.npz").write_bytes(whole[:-30])
        self.refuses("w.npz", "cut short")
        Path("w.npz").write_bytes(whole.replace(WEIGHT.tobytes(), (-WEIGHT).tobytes()))
        self.refuses("w.npz", "fc_weight.npy is damaged")


if __name__ == "__main__":
    unittest.main()
