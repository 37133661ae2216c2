"""The programs that are kept aside. Do not read them, or their code, while you tune -O."""
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F

import uir
from .program import Function, Program, gradients_of_convolution, integers, normal, normals, weight


def aside1() -> Program:
    """A separable convolution that halves the image."""
    def block(nn: Any) -> Function:
        return lambda x, each, mix: nn.conv2d(
            nn.silu(nn.conv2d(x, each, stride=2, padding=2, groups=240)), mix)
    return Program(
        dict(x=normal(4, 240, 38, 38), each=weight(240, 1, 5, 5), mix=weight(80, 240, 1, 1)), block(uir),
        torch=block(F), weights="each mix",
        onnx="""c = Conv<strides=[2, 2], pads=[2, 2, 2, 2], group=240>(x, each)
                gate = Sigmoid(c)
                h = Mul(c, gate)
                y = Conv(h, mix)""")


def aside2() -> Program:
    """A residual layer of a vocoder."""
    def layer(nn: Any) -> Function:
        return lambda x, w, b: x + nn.conv1d(nn.leaky_relu(x, 0.1), w, b, padding=6, dilation=3)
    return Program(
        dict(x=normal(1, 192, 1000), w=weight(192, 192, 5), b=normal(192)), layer(uir), torch=layer(F),
        weights="w b", onnx="""h = LeakyRelu<alpha=0.1>(x)
                               c = Conv<pads=[6, 6], dilations=[3]>(h, w, b)
                               y = Add(x, c)""")


def aside3() -> Program:
    """Both gradients of a discriminator's strided convolution."""
    return gradients_of_convolution(normal(8, 48, 32, 32), weight(96, 48, 4, 4), stride=2, padding=1)


def aside4() -> Program:
    """A gated feed-forward layer on three tokens."""
    def layer(nn: Any) -> Function:
        return lambda x, gate, up, down: (nn.silu(x @ gate) * (x @ up)) @ down
    return Program(
        dict(x=normal(3, 896)) | normals("gate up", 896, 2432) | dict(down=weight(2432, 896)), layer(uir),
        torch=layer(F), jax=layer(jax.nn), weights="gate up down",
        onnx="""g = MatMul(x, gate) s = Sigmoid(g) a = Mul(g, s)
                u = MatMul(x, up) h = Mul(a, u) y = MatMul(h, down)""")


def aside5() -> Program:
    """A quantized dense layer: unsigned bytes times weights of 7 bits, scaled for each output."""
    return Program(
        dict(x=integers(0, 256, np.uint8, 100, 1280), w=integers(-64, 64, np.int8, 1000, 1280),
             scale=normal(1000)),
        lambda x, w, scale: np.einsum("ik,jk->ij", x.astype(np.int32), w.astype(np.int32)).astype(
            np.float32) * scale,
        jax=lambda x, w, scale: jnp.einsum("ik,jk->ij", x, w, preferred_element_type=jnp.int32) * scale,
        weights="w scale",
        onnx="t = Transpose(w) p = MatMulInteger(x, t) f = Cast<to=1>(p) y = Mul(f, scale)")


def aside6() -> Program:
    """The squared distance from each point to its nearest centre."""
    def nearest(xp: Any) -> Function:
        return lambda x, c: xp.amin((x * x).sum(1)[:, None] - 2 * x @ c.T + (c * c).sum(1), 1)
    return Program(dict(x=normal(10000, 40), c=normal(200, 40)), nearest(np), torch=nearest(torch),
                   jax=nearest(jnp))


def aside7() -> Program:
    """Causal attention written out, with the tokens before the heads."""
    def attend(q: Any, k: Any, v: Any) -> Any:
        scores = np.einsum("bqhd,bkhd->bhqk", q, k) * 48 ** -0.5
        is_seen = uir.arange(200)[:, None] >= uir.arange(200)
        return np.einsum("bhqk,bkhd->bqhd", uir.softmax(uir.where(is_seen, scores, -np.inf)), v)
    return Program(
        normals("q k v", 4, 200, 6, 48), attend,
        torch=lambda q, k, v: F.scaled_dot_product_attention(
            q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=True).transpose(1, 2),
        jax=lambda q, k, v: jax.nn.dot_product_attention(q, k, v, is_causal=True))


def aside8() -> Program:
    """A diffusion model's norm and activation."""
    def layer(nn: Any) -> Function:
        return lambda x, w, b: nn.silu(nn.group_norm(x, 32, w, b))
    return Program(
        dict(x=normal(2, 320, 48, 48)) | normals("w b", 320), layer(uir), torch=layer(F), weights="w b",
        onnx="h = GroupNormalization<num_groups=32>(x, w, b) s = Sigmoid(h) y = Mul(h, s)")


def aside9() -> Program:
    """The morphological gradient of interleaved colour."""
    def spread(x: Any) -> Any:
        padded = np.pad(x, ((2, 2), (2, 2), (0, 0)), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))
        return windows.max((-2, -1)) - windows.min((-2, -1))
    return Program(dict(x=integers(0, 256, np.uint8, 900, 1600, 3)), spread,
                   opencv=lambda x: cv2.morphologyEx(x, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)))


def aside10() -> Program:
    """A thumbnail: smoothing, and then shrinking by a ratio that is not whole."""
    return Program(
        dict(x=normal(1200, 1600)), lambda x: uir.resize_bilinear(uir.box_blur(x, kernel_size=3), 480, 640),
        opencv=lambda x: cv2.resize(cv2.blur(x, (3, 3)), (640, 480)), tolerance=1e-3)


BAGS = """\
%table = param slot=0 dtype=f32 shape=[20000, 96]
%words = param slot=1 dtype=i32 shape=[4096, 64]
%lengths = param slot=2 dtype=i32 shape=[4096]
%y = param slot=3 dtype=f32 shape=[4096, 96]

%bag = range 4096
%length_at = shrink %lengths %bag shape=[]
%any_length = load %length_at
%length = min %any_length 64
%y_at = shrink %y %bag 0 shape=[96]
%reset = store %y_at 0
%total = after %y_at %reset
%k = range %length
%word_at = shrink %words %bag %k shape=[]
%any_word = load %word_at
%word = clamp %any_word 0 19999
%row_at = shrink %table %word 0 shape=[96]
%row = load %row_at
%added = accumulate %total %row op=add
%one = end %added %k
%all = end %one %bag
"""


def aside11() -> Program:
    """Sums of embeddings over bags of different lengths. PyTorch takes the bags end to end."""
    words, lengths = integers(0, 20000, np.int32, 4096, 64), integers(1, 65, np.int32, 4096)
    joined = torch.from_numpy(words[np.arange(64) < lengths[:, None]])
    starts = torch.from_numpy(lengths.cumsum(dtype=np.int32) - lengths)
    return Program(dict(table=normal(20000, 96), words=words, lengths=lengths), BAGS,
                   torch=lambda table, *_: F.embedding_bag(joined, table, starts, mode="sum"))


def aside12() -> Program:
    """Three steps of a wave in a periodic box."""
    def wave(xp: Any) -> Function:
        def steps(before: Any, u: Any, speed: Any) -> Any:
            for _ in range(3):
                around = sum(xp.roll(u, shift, axis) for axis in range(3) for shift in (-1, 1))
                before, u = u, 2 * u - before + speed * (around - 6 * u)
            return before, u
        return steps
    return Program(normals("before u", 96, 96, 96) | dict(speed=np.abs(normal(96, 96, 96)) / 20), wave(np),
                   torch=wave(torch), jax=wave(jnp))


# The names say nothing, since they show in the tables.
PROGRAMS = (aside1, aside2, aside3, aside4, aside5, aside6, aside7, aside8, aside9, aside10, aside11, aside12)
