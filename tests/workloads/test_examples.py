"""Each example agrees with an independent numpy computation, on the oracle and under -O."""
import json
import re
import shlex

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows
from scipy.special import ndtr

from harness import EXAMPLES, UircTest, main

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.uniform(-1, 1, shape).astype(np.float32)


def blur(a):
    weights = np.array([1, 4, 6, 4, 1]) / 16
    return np.einsum("yxji,j,i->yx", windows(np.pad(a, 2, "edge"), (5, 5)), weights, weights)


def smooth(a):
    padded = np.pad(a, [(0, 0), (1, 1)], "edge")
    return padded[:, :-2] + 2 * a + padded[:, 2:]


def resize(a, oh, ow):
    for axis, n in enumerate((oh, ow)):
        at = (np.arange(n) + 0.5) * a.shape[axis] / n - 0.5
        a = np.apply_along_axis(lambda line: np.interp(at, np.arange(len(line)), line), axis, a)
    return a


def pool(a):
    channels, h, w = a.shape
    return a[:, :h // 2 * 2, :w // 2 * 2].reshape(channels, h // 2, 2, w // 2, 2).max(axis=(2, 4))


def softmax(a):
    weights = np.exp(a.astype(np.float64))
    return weights / weights.sum(axis=-1, keepdims=True)


def layer_norm(a, gain, bias):
    return (a - a.mean(axis=1, keepdims=True)) / np.sqrt(a.var(axis=1, keepdims=True) + 1e-5) * gain + bias


def transformer_block(x, gain1, qkv, projection, gain2, up, down, heads):
    q, k, v = (np.array(np.split(layer_norm(x, gain1, 0) @ weight.T, heads, 1)) for weight in qkv)
    scores = np.where(np.tri(len(x)), q @ k.swapaxes(1, 2) / np.sqrt(q.shape[2]), -np.inf)
    middle = x + np.hstack(softmax(scores) @ v) @ projection.T
    hidden = layer_norm(middle, gain2, 0) @ up.T
    return middle + hidden * ndtr(hidden) @ down.T


def conv_channels(a, k):
    return np.einsum("cyxji,ocji->oyx", windows(np.pad(a, [(0, 0), (1, 1), (1, 1)]), (3, 3), (1, 2)), k)


def jacobi(a):
    return np.pad((a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) / 4, 1)


def requantize(total, multiplier, shift, zero_out):
    return np.clip(np.floor(total * float(multiplier) / 2.0 ** shift + 0.5) + zero_out, -128, 127)


def mean(q, zero_in, *scale):
    return requantize((q.astype(int) - zero_in).sum(axis=(1, 2)), *scale)


def mean_two_pass(q, zero_in, *scale):
    rows = np.floor((q.astype(int) - zero_in).mean(axis=2) + 0.5)
    return requantize(rows.sum(axis=1) * q.shape[2], *scale)


MASK = RNG.random((19, 45)) < 0.5
# The scale is 8 / (5 * 6), which saturates some channels.
QUANTIZED = [RNG.integers(-128, 128, (67, 5, 6), np.int8), np.int8(-3), np.int32(1145324612), np.uint8(32),
             np.int8(5)]

# (example, inputs, reference, sizes that no input sets)
CASES = [
    ("cuda/smooth", [floats(5, 37)], smooth, {}),
    ("padded_conv", [floats(6), floats(3)], lambda x, w: np.correlate(x, w, "same"), {}),
    ("blur", [floats(21, 45)], blur, {}),
    ("median3", [floats(21, 45)], lambda a: np.median(windows(np.pad(a, 1, "edge"), (3, 3)), (2, 3)), {}),
    ("resize", [floats(13, 21)], resize, dict(oh=29, ow=47)),
    ("resize", [floats(21, 45)], resize, dict(oh=8, ow=19)),
    ("pool", [floats(5, 11, 71)], pool, {}),
    ("softmax", [floats(19, 45) * 4 + 200], softmax, {}),
    ("sum", [floats(5000) + 1], lambda a: a.sum(dtype=np.float64), {}),
    ("masked_sum", [np.where(MASK, floats(19, 45), np.float32("nan")), MASK],
     lambda a, mask: a.sum(axis=1, where=mask), {}),
    ("conv_windows", [floats(21, 45), floats(5, 5)],
     lambda a, k: np.tensordot(windows(np.pad(a, 2), k.shape), k), {}),
    ("layer_norm", [floats(19, 45), floats(45), floats(45)], layer_norm, {}),
    ("attention", [floats(3, 19, 21) for _ in "qkv"],
     lambda q, k, v: softmax(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[2])) @ v, {}),
    ("transformer_block", [floats(*shape) for shape in ([7, 12], [12], [3, 12, 12], [12, 12], [12], [19, 12],
                                                        [12, 19])], transformer_block, dict(heads=3)),
    ("conv_channels", [floats(3, 9, 37), floats(5, 3, 3, 3)], conv_channels, {}),
    ("quantized/mean", QUANTIZED, mean, {}),
    ("quantized/mean_two_pass", QUANTIZED, mean_two_pass, {}),
    ("loops/transpose", [floats(21, 45)], np.transpose, {}),
    ("loops/matmul", [floats(19, 11), floats(11, 45)], np.matmul, {}),
    ("loops/jacobi", [floats(21, 45)], jacobi, {}),
]
PROGRAMS = sorted(EXAMPLES.rglob("*.uir"))
OUTSIDE_WORKLOADS = [p for p in PROGRAMS if EXAMPLES / "workloads" not in p.parents]


class Examples(UircTest):
    def compare_with_numpy(self, *options):
        for name, inputs, reference, sizes in CASES:
            with self.subTest(name, **sizes):
                got, want = self.run_program(name, inputs, *options, sizes=sizes), reference(*inputs, **sizes)
                self.assertEqual(got.shape, want.shape)
                np.testing.assert_allclose(got, want, rtol=0, atol=2e-5 * np.abs(want).max(), equal_nan=False)

    def test_oracle(self):
        self.compare_with_numpy()

    def test_optimized(self):
        self.compare_with_numpy("-O", "--check")

    def test_optimized_simulated_cuda(self):
        self.compare_with_numpy("-O", "--check", "--backend", "cuda-sim")

    def test_every_example_has_a_case(self):
        layouts = set((EXAMPLES / "layouts").iterdir())  # test_fields.py and test_sparse.py have theirs
        self.assertEqual({EXAMPLES / f"{case[0]}.uir" for case in CASES}, set(OUTSIDE_WORKLOADS) - layouts)

    def test_no_warnings(self):
        for program in PROGRAMS:
            with self.subTest(program.name):
                self.assertEqual(json.loads(self.uirc("check", program, "--json"))["diagnostics"], [])

    def test_layout(self):
        self.uirc("fmt", "--check", *OUTSIDE_WORKLOADS)

    def test_a_transformer_block_takes_at_most_20_lines(self):
        lines = (EXAMPLES / "transformer_block.uir").read_text().splitlines()
        self.assertLessEqual(sum(not re.match(r"$|#|%\w+ = (size|param) ", line) for line in lines), 20)

    def test_the_two_means_differ_on_the_input_in_the_comment(self):
        folder, out = EXAMPLES / "quantized", self.folder / "out.npy"
        stated = shlex.split(re.search(r"--in .*", (folder / "mean_two_pass.uir").read_text())[0])
        for name, want in (("mean", [0]), ("mean_two_pass", [1])):
            self.uirc("run", folder / f"{name}.uir", *stated, "--out", f"out={out}")
            self.assertEqual(np.load(out).tolist(), want)

    def test_blur_from_image_to_image(self):
        pixels = RNG.integers(0, 256, (9, 14), np.uint8)
        photo, blurred, read = (self.folder / name for name in ("photo.pgm", "blurred.png", "read.npy"))
        photo.write_bytes(b"P5 14 9 255\n" + pixels.tobytes())
        self.uirc("run", EXAMPLES / "blur.uir", "--in", f"a={photo}", "--out", f"out={blurred}")
        self.uirc("run", EXAMPLES / "loops/transpose.uir", "--in", f"a={blurred}", "--out", f"out={read}")
        np.testing.assert_allclose(np.load(read).T * 255, blur(pixels), rtol=0, atol=0.501)


if __name__ == "__main__":
    main()
