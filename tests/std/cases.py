"""The calls that test_functions.py makes. Their operands are %a, %b and so on, in the order of the inputs."""
from dataclasses import dataclass
from typing import Callable

import numpy as np
from numpy import inf, nan
from scipy import ndimage, special

import references as ref
from references import along

FLOATS = ("f64", "f32", "f16", "bf16")
NUMBERS = (*FLOATS, "i16")
RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    """An input is a shape, to fill at random, or an array. Arrays of f64 take on the dtype under test.

    The reference works in f64. Each of its results is of the dtype under test, unless it is an array of
    integers or bools, or `gives` names another.
    """
    call: str
    inputs: list
    reference: Callable
    dtypes: tuple = FLOATS
    gives: str = ""
    smooth: bool = True


@dataclass
class Edge:
    """A call in f32 at a kink or an extreme: its value, and the gradients of the sum of that."""
    call: str
    inputs: list
    value: list
    gradients: list = ()


def uniform(low, high, *shape):
    """Multiples of 1/128, which every float dtype holds up to 2."""
    return RANDOM.integers(low * 128, high * 128, shape) / 128


def tied(*shape):
    return RANDOM.choice([-inf, -1, -0.0, 0, 1, 2, inf, nan], shape)


MASK = RANDOM.random((3, 5)) < 0.7
MASK[1] = False
BYTES = RANDOM.integers(0, 256, (3, 4), np.uint8)
DARK_TO_BRIGHT = np.array([-0.25, 0, 2 ** -9, 2 ** -8, 5 / 128, 6 / 128, 0.5, 1, 1.5])

SHAPES = [
    Case("transpose %a", [(2, 3, 4)], lambda a: a.swapaxes(1, 2), NUMBERS),
    Case("merge_axes %a", [(2, 3, 4)], lambda a: a.reshape(2, 12), NUMBERS),
    Case("merge_axes %a axis=1", [(2, 3, 4, 5)], lambda a: a.reshape(2, 12, 5)),
    Case("along %a %b axis=1", [(3,), np.zeros((2, 3, 4), bool)], lambda a, b: a.reshape(1, 3, 1), NUMBERS),
    Case("take_along_dim %a %b axis=1", [(2, 4, 3), RANDOM.integers(-1, 6, (2, 5, 3))],
         lambda a, b: np.take_along_axis(a, b.clip(0, 3), 1), NUMBERS),
    Case("pair of=[0, 3]", [], lambda: (0, 3)),
    Case("pair of=2", [], lambda: (2, 2)),
    Case("equal_parts 12 4", [], lambda: 3),
]

PRODUCTS = [
    Case("matmul %a %b", [(3, 7), (7, 4)], np.matmul, NUMBERS),
    Case("matmul %a %b", [(2, 1, 3, 5), (3, 5, 2)], np.matmul, NUMBERS),
    Case("matvec %a %b", [(2, 3, 7), (2, 7)], lambda a, b: np.einsum("nmk,nk->nm", a, b), NUMBERS),
    Case("linear %a %b", [(7,), (3, 7)], lambda a, b: b @ a, NUMBERS),
    Case("linear %a %b bias=%c", [(2, 3, 7), (4, 7), (4,)], lambda a, b, c: a @ b.T + c, NUMBERS),
    Case("linear %a %b", [(2, 7), uniform(-2, 2, 3, 7).astype("f2")], lambda a, b: a @ b.T, ("f32",)),
    Case("inner_extents_agree %a %b axis=0", [(2, 3), (3, 4)], lambda a, b: 1),
]

CONVOLUTION = [
    Case("conv2d %a %b", [(2, 5, 6), (3, 2, 3, 2)], ref.conv, NUMBERS),
    Case("conv2d %a %b bias=%c stride=[2, 1] padding=[1, 2] dilation=[1, 2] groups=2",
         [(2, 4, 6, 5), (6, 2, 2, 3), (6,)], lambda *x: ref.conv(*x, [2, 1], [1, 2], [1, 2], 2), NUMBERS),
    Case("conv2d %a %b stride=2 padding=1 groups=3", [(1, 3, 5, 6), (3, 1, 3, 3)],
         lambda a, b: ref.conv(a, b, stride=2, padding=1, groups=3)),
    Case("conv1d %a %b bias=%c stride=2 padding=3 dilation=3 groups=2", [(2, 4, 9), (2, 2, 3), (2,)],
         lambda *x: ref.conv(*x, 2, 3, 3, 2), NUMBERS),
    Case("conv_transpose2d %a %b", [(2, 3, 4), (2, 3, 2, 3)], ref.conv_transpose, NUMBERS),
    Case("conv_transpose2d %a %b bias=%c stride=[2, 3] padding=[2, 1] output_padding=[1, 2] dilation=[1, 2] "
         "groups=2", [(1, 4, 4, 3), (4, 3, 2, 2), (6,)],
         lambda *x: ref.conv_transpose(*x, [2, 3], [2, 1], [1, 2], [1, 2], 2)),
    Case("conv_transpose1d %a %b bias=%c stride=3 padding=1 output_padding=2 dilation=2 groups=2",
         [(2, 4, 5), (4, 3, 3), (6,)], lambda *x: ref.conv_transpose(*x, 3, 1, 2, 2, 2), NUMBERS),
    Case("overlap_add %a 2 0 1 1", [(3, 4)],
         lambda a: sum(np.pad(ref.stuffed(tap, 2), (k, 3 - k)) for k, tap in enumerate(a)), NUMBERS),
    Case("pool_windows %a kernel_size=[2, 3]", [(5, 7)], lambda a: ref.windows(a, (2, 3), (2, 3), (0, 0))),
    Case("max_pool2d %a", [(2, 2, 5, 6)],
         lambda a: ref.windows(a, (2, 2), (2, 2), (0, 0)).max((4, 5)), NUMBERS),
    Case("max_pool2d %a kernel_size=[3, 2] stride=[2, 1] padding=1", [(3, 5, 4)],
         lambda a: ref.windows(a, (3, 2), (2, 1), (1, 1), -inf).max((3, 4)), NUMBERS),
    Case("avg_pool2d %a kernel_size=3 stride=2 padding=[1, 0]", [(2, 6, 7)],
         lambda a: ref.windows(a, (3, 3), (2, 2), (1, 0)).mean((3, 4)), NUMBERS),
    Case("max_pool1d %a kernel_size=3 stride=2 padding=1", [(2, 9)],
         lambda a: ref.windows(a, (3,), (2,), (1,), -inf).max(2), NUMBERS),
    Case("avg_pool1d %a kernel_size=3", [(2, 10)], lambda a: a[:, :9].reshape(2, 3, 3).mean(2), NUMBERS),
]

STATISTICS = [
    Case("sum %a", [(3, 4, 5)], np.sum, NUMBERS),
    Case("sum %a axis=[0, -1] keep=true", [(3, 4, 5)], lambda a: a.sum((0, 2), keepdims=True), NUMBERS),
    Case("mean %a", [(3, 4, 5)], np.mean, NUMBERS),
    Case("mean %a axis=1", [np.full((2, 9), 2.0 ** 14)], lambda a: a.mean(1), NUMBERS, smooth=False),
    Case("var %a", [(3, 4, 5)], lambda a: a.var(ddof=1)),
    Case("var %a axis=0 keep=true correction=0", [(7, 2)], lambda a: a.var(0, keepdims=True)),
    Case("softmax %a", [(3, 7)], lambda a: special.softmax(a, -1)),
    Case("softmax %a axis=[0, 2]", [(3, 2, 4)], lambda a: special.softmax(a, (0, 2))),
    Case("log_softmax %a axis=0", [(7, 3)], lambda a: special.log_softmax(a, 0)),
    Case("logsumexp %a axis=1", [(3, 4, 3)], lambda a: special.logsumexp(a, 1)),
    Case("logsumexp %a keep=true", [(3, 7)], lambda a: special.logsumexp(a, -1, keepdims=True)),
]

NORMS = [
    Case("layer_norm %a weight=%b bias=%c", [(2, 3, 7), (7,), (7,)],
         lambda a, b, c: ref.standardized(a, -1) * b + c),
    Case("layer_norm %a axis=[-2, -1] eps=0.5", [(2, 3, 4)], lambda a: ref.standardized(a, (1, 2), 0.5)),
    Case("rms_norm %a weight=%b", [(3, 7), (7,)],
         lambda a, b: a / np.sqrt(np.mean(a * a, 1, keepdims=True) + 2 ** -23) * b),
    Case("group_norm %a 2 weight=%b bias=%c", [(2, 6, 3, 2), (6,), (6,)],
         lambda a, b, c: ref.group_norm(a, 2) * along(b, 4, 1) + along(c, 4, 1)),
    Case("group_norm %a 3 eps=0.25", [(2, 12)], lambda a: ref.group_norm(a, 3, 0.25)),
    Case("batch_norm %a %b %c weight=%d bias=%e", [(2, 3, 4, 3), (3,), uniform(0.1, 2, 3), (3,), (3,)],
         lambda a, b, c, d, e: ref.pixelwise(lambda x: (x - b) / np.sqrt(c + 1e-5) * d + e, a, 1)),
    Case("scale_channels %a %b 2 axis=0", [(3, 3), (3,)], lambda a, b: a * b[:, None] + 2, NUMBERS),
    Case("normalize %a axis=0", [(5, 3)], lambda a: a / np.linalg.norm(a, axis=0)),
]

ACTIVATIONS = [
    Case("relu %a", [(40,)], lambda a: np.maximum(a, 0), NUMBERS),
    Case("leaky_relu %a", [(40,)], lambda a: np.maximum(a, 0.01 * a)),
    Case("elu %a alpha=1.5", [(40,)], lambda a: np.maximum(a, 0) + 1.5 * np.expm1(np.minimum(a, 0))),
    Case("sigmoid %a", [(40,)], special.expit),
    Case("softplus %a", [(40,)], lambda a: np.logaddexp(a, 0)),
    Case("softplus %a beta=2.5", [(40,)], lambda a: np.logaddexp(2.5 * a, 0) / 2.5),
    Case("silu %a", [(40,)], lambda a: a * special.expit(a)),
    Case("gelu %a", [(40,)], ref.gelu),
    Case("gelu_tanh %a", [(40,)], ref.gelu_tanh),
]

ATTENTION = [
    Case("attention %a %b %c", [(2, 3, 4), (2, 5, 4), (2, 5, 2)], ref.attention),
    Case("attention %a %b %c causal=true bias=%d", [(2, 3, 4), (5, 4), (5, 2), (3, 5)],
         lambda a, b, c, d: ref.attention(a, b, c, causal=True, bias=d)),
    Case("attention %a %b %c mask=%d", [(3, 4), (5, 4), (5, 2), MASK],
         lambda a, b, c, d: ref.attention(a, b, c, mask=d)),
    Case("split_heads %a 2", [(2, 3, 8)], lambda a: np.stack(np.split(a, 2, -1), 1), NUMBERS),
    Case("merge_heads %a", [(2, 3, 4)], lambda a: np.concatenate(a, -1), NUMBERS),
    Case("multi_head_attention %a %b %c 2 causal=true mask=%d", [(2, 3, 6), (2, 5, 6), (2, 5, 4), MASK],
         lambda a, b, c, d: ref.multi_head(a, b, c, 2, causal=True, mask=d)),
    Case("self_attention %a %b %c 2 in_bias=%d out_bias=%e causal=true",
         [(2, 3, 4), uniform(-0.5, 0.5, 12, 4), (4, 4), (12,), (4,)],
         lambda a, b, c, d, e: ref.self_attention(a, b, c, 2, d, e, causal=True)),
]

SORTING = [
    Case("argmax %a", [tied(20, 4)], lambda a: a.argmax(-1)),
    Case("argmax %a", [MASK], lambda a: a.argmax(-1), ("f32",)),
    Case("argmin %a axis=0 keep=true", [tied(4, 20)], lambda a: a.argmin(0)[None]),
    Case("arg_extreme %a op=min axis=1", [(2, 9, 3)], lambda a: a.argmin(1), NUMBERS),
    Case("sorts_below %a %b", [tied(60), tied(60)], lambda a, b: (a < b) | (np.isnan(b) & ~np.isnan(a))),
    *(Case("argsort %a", [tied(3, n)], ref.argsort, ("f32",)) for n in (1, 2, 3, 8, 33)),
    Case("argsort %a axis=0 descending=true", [tied(13, 3)], lambda a: ref.argsort(a, 0, True)),
    Case("sort %a axis=1", [(2, 7, 3)], lambda a: np.sort(a, 1), NUMBERS),
    Case("sort %a descending=true", [(11,)], lambda a: np.sort(a)[::-1], NUMBERS),
    Case("topk %a 3", [(2, 9)], lambda a: ref.topk(a, 3), NUMBERS),
    Case("topk %a 2 axis=0 largest=false", [(5, 3)], lambda a: ref.topk(a, 2, 0, False)),
]

IMAGES = [
    Case("resize_nearest %a 8 3", [(2, 3, 7)],
         lambda a: a[:, ref.nearest_places(3, 8)][..., [1, 3, 5]], NUMBERS),
    Case("nearest_places 16001 999", [], lambda: ref.nearest_places(16001, 999), ("f32",)),
    Case("resize_bilinear %a 8 3", [(2, 3, 7)], lambda a: ref.zoom(a, (2, 8, 3))),
    Case("resize_linear %a 9 axis=0", [(4, 2)], lambda a: ref.zoom(a, (9, 2))),
    Case("separable_filter %a %b %c", [(2, 5, 6), (3,), (4,)],
         lambda *x: ref.separable(*x, "mirror"), NUMBERS),
    Case("separable_filter %a %b %c mode=wrap", [(5, 6), (2,), (5,)], lambda *x: ref.separable(*x, "wrap")),
    Case("pad_for_filter %a kernel_size=[4, 3] mode=edge shift=1", [(2, 3)],
         lambda a: np.pad(a, [(1, 2), (1, 1)], "edge")),
    Case("fold_filter %a mode=constant", [(4, 5)],
         lambda a: ndimage.correlate(a, np.ones((3, 3)), mode="constant"), ("f64", "i16")),
    Case("box_blur %a kernel_size=[3, 5]", [(2, 5, 6)],
         lambda a: ndimage.correlate(a, np.ones((1, 3, 5)), mode="mirror") / 15, NUMBERS),
    Case("gaussian_blur %a", [(6, 7)], lambda a: ndimage.gaussian_filter(a, 1, truncate=2, mode="mirror")),
    Case("gaussian_blur %a kernel_size=[3, 7] sigma=%b mode=edge", [(2, 4, 5), np.array(1.5)],
         lambda a, b: ref.separable(a, ref.gaussian_weights(3, b), ref.gaussian_weights(7, b), "nearest")),
    Case("gaussian_weights 4 %a", [np.array(0.75)], lambda a: ref.gaussian_weights(4, a)),
    *(Case(f"{name} %a kernel_size=[3, 4]", [(2, 6, 7)],
           lambda a, f=f: f(a, (1, 3, 4), mode="nearest"), NUMBERS)
      for name, f in (("erode", ndimage.grey_erosion), ("dilate", ndimage.grey_dilation),
                      ("opening", ndimage.grey_opening), ("closing", ndimage.grey_closing))),
]

COLOUR = [
    Case("channel %a 1", [(2, 3, 2, 2)], lambda a: a[:, 1:2], NUMBERS),
    Case("rgb_to_grayscale %a", [(2, 3, 2, 4)], lambda a: ref.pixelwise(lambda x: x @ ref.YCBCR[:1].T, a, 1)),
    Case("rgb_to_ycbcr %a", [(3, 2, 4)], lambda a: ref.pixelwise(lambda x: x @ ref.YCBCR.T + ref.GREY, a, 0)),
    Case("rgb_to_ycbcr %a axis=-1", [(5, 3)], lambda a: a @ ref.YCBCR.T + ref.GREY),
    Case("ycbcr_to_rgb %a axis=-1", [(2, 4, 3)], lambda a: (a - ref.GREY) @ np.linalg.inv(ref.YCBCR).T),
    Case("srgb_to_linear %a", [DARK_TO_BRIGHT], ref.srgb_to_linear),
    Case("linear_to_srgb %a", [DARK_TO_BRIGHT], ref.linear_to_srgb),
]

QUANTIZATION = [
    Case("quantize %a 0.03125 -3", [np.append(np.arange(-9, 9) / 64, [-4, 5, inf])],
         lambda a: np.clip(np.rint(a * 32) - 3, -128, 127), gives="i8", smooth=False),
    Case("quantize %a %b %c dtype=u8 axis=0", [(3, 4), np.array([1, 3, 7]) / 128, np.uint8([0, 128, 250])],
         lambda a, b, c: np.clip(np.rint(a / b[:, None]) + c[:, None], 0, 255), gives="u8", smooth=False),
    Case("dequantize %a 0.1 128", [BYTES], lambda a: (a - 128.0) * 0.1, ("f32",)),
    *(Case(f"dequantize %a %b %c dtype={dtype} axis=0", [BYTES, (3,), np.uint8([0, 128, 250])],
           lambda a, b, c: (a - 1.0 * c[:, None]) * b[:, None], (dtype,)) for dtype in FLOATS),
]

CASES = [*SHAPES, *PRODUCTS, *CONVOLUTION, *STATISTICS, *NORMS, *ACTIVATIONS, *ATTENTION, *SORTING, *IMAGES,
         *COLOUR, *QUANTIZATION]

BIG = 2.0 ** 100
EDGES = [
    Edge("relu %a", [[-inf, -0.0, 0, 1, nan]], [0, 0, 0, 1, nan], [[0, 0, 0, 1, 1]]),
    Edge("leaky_relu %a negative_slope=0.25", [[-4, 0, 1]], [-1, 0, 1], [[0.25, 0.25, 1]]),
    Edge("elu %a alpha=2", [[-inf, 0, BIG]], [-2, 0, BIG], [[0, 2, 1]]),
    Edge("sigmoid %a", [[-inf, -BIG, -80, 0, 80, BIG, inf]], [0, 0, np.exp(-80), 0.5, 1, 1, 1],
         [[0, 0, np.exp(-80), 0.25, np.exp(-80), 0, 0]]),
    Edge("softplus %a", [[-inf, -BIG, -80, 0, BIG, inf]], [0, 0, np.exp(-80), np.log(2), BIG, inf],
         [[0, 0, np.exp(-80), 0.5, 1, 1]]),
    *(Edge(f"{name} %a", [[-BIG, 0, BIG]], [0, 0, BIG], [[0, 0.5, 1]])
      for name in ("silu", "gelu", "gelu_tanh")),
    Edge("softmax %a", [[BIG, BIG, -inf, 0]], [0.5, 0.5, 0, 0], [[0, 0, 0, 0]]),
    Edge("log_softmax %a", [[1024, 0]], [0, -1024], [[-1, 1]]),
    Edge("logsumexp %a", [[[BIG, BIG], [-inf, 3]]], [BIG, 3], [[[0.5, 0.5], [0, 1]]]),
    Edge("logsumexp %a", [[[-inf, -inf], [inf, 0]]], [-inf, inf]),
    Edge("var %a", [[2 ** 20, 2 ** 20 + 1, 2 ** 20 + 2]], 1, [[-1, 0, 1]]),
    Edge("var %a correction=3", [[1, 2]], inf),
    Edge("layer_norm %a", [[5, 5]], [0, 0], [[0, 0]]),
    Edge("normalize %a eps=0.25", [[0, 0]], [0, 0], [[4, 4]]),
    Edge("max_pool2d %a", [[[1, 7, 0, 0], [7, 7, 0, 0]]], [[7, 0]], [[[0, 1, 1, 0], [0, 0, 0, 0]]]),
    Edge("max_pool1d %a kernel_size=3 padding=1", [[-inf, -inf, 1, nan, 2]], [-inf, nan], [[1, 0, 0, 1, 0]]),
    Edge("topk %a 2", [[3, 3, nan, 3]], ([nan, 3], np.array([2, 0])), [[1, 0, 1, 0]]),
    Edge("erode %a kernel_size=[1, 2]", [[[1, 1]]], [[1, 1]], [[[1.5, 0.5]]]),
    Edge("attention %a %b %c causal=true", [[[1], [1]], [[BIG]], [[3]]],
         [[0], [3]], [[[0], [0]], [[0]], [[1]]]),
    Edge("attention %a %b %c bias=%d", [[[1], [1]], [[1], [1]], [[3], [5]], [[-inf, -inf], [-inf, 0]]],
         [[0], [5]], [[[0], [0]], [[0], [0]], [[0], [1]], [[0, 0], [0, 0]]]),
    Edge("linear_to_srgb %a", [[-1, 0]], [-12.92, 0], [[12.92, 12.92]]),
]

# (call, the f64 inputs' shapes or (dtype, shape), the kind of error)
REFUSED = [
    ("matmul %a %b", [[2, 1], [3, 2]], "shape"),
    ("matmul %a %b", [[2, 3], [1, 2]], "shape"),
    ("linear %a %b", [[2, 1], [4, 3]], "shape"),
    ("conv2d %a %b", [[3, 4, 4], [2, 1, 3, 3]], "shape"),
    ("conv2d %a %b groups=2", [[5, 4, 4], [2, 2, 3, 3]], "shape"),
    ("conv_transpose2d %a %b", [[3, 4, 4], [1, 2, 3, 3]], "shape"),
    ("split_heads %a 3", [[2, 8]], "shape"),
    ("group_norm %a 4", [[2, 6, 3]], "shape"),
    ("batch_norm %a %b 1", [[2, 3, 4], [4]], "shape"),
    ("rgb_to_grayscale %a", [[4, 2, 2]], "shape"),
    ("topk %a 4", [[3]], "bounds"),
    *((call, [("u8", [3, 3, 3])], "type") for call in (
        "var %a", "layer_norm %a", "resize_bilinear %a 2 2", "gaussian_blur %a", "rgb_to_grayscale %a",
        "ycbcr_to_rgb %a")),
]
