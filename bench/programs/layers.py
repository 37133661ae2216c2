"""Layers of networks, on which -O may be tuned."""
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F

import uir
from .program import Function, Program, gradients_of_convolution, integers, normal, normals, weight


def convolution(x: tuple[int, ...], w: tuple[int, ...], stride: int = 1, dilation: int = 1) -> Program:
    """A layer with a bias and a ReLU, padded so that only the stride shrinks the image."""
    pad, groups = dilation * (w[-1] // 2), x[1] // w[1]
    return Program(
        dict(x=normal(*x), w=weight(*w), b=normal(w[0])),
        lambda x, w, b: uir.relu(uir.conv2d(x, w, b, stride, pad, dilation, groups)),
        torch=lambda x, w, b: F.conv2d(x, w, b, stride, pad, dilation, groups).relu_(),
        jax=lambda x, w, b: jax.nn.relu(b[:, None, None] + jax.lax.conv_general_dilated(
            x, w, [stride] * 2, [(pad, pad)] * 2, rhs_dilation=[dilation] * 2, feature_group_count=groups)),
        onnx=f"""c = Conv<strides={[stride] * 2}, pads={[pad] * 4}, dilations={[dilation] * 2},
                          group={groups}>(x, w, b)
                 y = Relu(c)""", weights="w b")


def conv3x3() -> Program:
    return convolution((1, 128, 28, 28), (128, 128, 3, 3))


def conv_strided() -> Program:
    return convolution((2, 64, 56, 56), (128, 64, 3, 3), stride=2)


def conv_dilated() -> Program:
    return convolution((1, 128, 33, 33), (128, 128, 3, 3), dilation=2)


def conv_depthwise() -> Program:
    return convolution((2, 144, 56, 56), (144, 1, 3, 3))


def conv1x1() -> Program:
    return convolution((1, 256, 56, 56), (64, 256, 1, 1))


def conv_gradients() -> Program:
    return gradients_of_convolution(normal(4, 64, 28, 28), weight(64, 64, 3, 3), stride=1, padding=1)


def merged_heads() -> Program:
    """The projection after attention, whose operand is a transpose and a reshape."""
    def product(x: Any, w: Any) -> Any:
        return x.swapaxes(0, 1).reshape(256, 768) @ w
    return Program(
        dict(x=normal(12, 256, 64), w=weight(768, 768)), product, torch=product, jax=product, weights="w",
        onnx="""t = Transpose<perm=[1, 0, 2]>(x)
                shape = Constant<value_ints=[256, 768]>()
                rows = Reshape(t, shape)
                y = MatMul(rows, w)""")


def thin_linear() -> Program:
    return Program(dict(x=normal(7, 1024), w=weight(3072, 1024), b=normal(3072)),
                   lambda x, w, b: uir.linear(x, w, b), torch=F.linear, jax=lambda x, w, b: x @ w.T + b,
                   onnx="y = Gemm<transB=1>(x, w, b)", weights="w b")


def matmul_i8() -> Program:
    """The weights have 7 bits, as is usual where a library's sums of pairs saturate at 16."""
    return Program(dict(x=integers(-128, 128, np.int8, 256, 768), w=integers(-64, 64, np.int8, 768, 768)),
                   lambda x, w: x.astype(np.int32) @ w.astype(np.int32), torch=torch._int_mm,
                   jax=lambda x, w: jnp.matmul(x, w, preferred_element_type=jnp.int32),
                   onnx="y = MatMulInteger(x, w)", weights="w")


def causal_attention() -> Program:
    return Program(
        normals("q k v", 1, 8, 512, 64), lambda q, k, v: uir.attention(q, k, v, causal=True),
        torch=lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        jax=lambda q, k, v: jax.nn.dot_product_attention(
            q.swapaxes(1, 2), k.swapaxes(1, 2), v.swapaxes(1, 2), is_causal=True).swapaxes(1, 2),
        onnx="y = Attention<is_causal=1>(q, k, v)")


def softmax() -> Program:
    return Program(dict(x=normal(2048, 1000)), lambda x: uir.softmax(x), torch=lambda x: x.softmax(-1),
                   jax=jax.nn.softmax, onnx="y = Softmax(x)")


def add_and_norm() -> Program:
    return Program(
        normals("x skip", 2048, 768) | normals("w b", 768),
        lambda x, skip, w, b: uir.layer_norm(x + skip, w, b),
        torch=lambda x, skip, w, b: F.layer_norm(x + skip, [768], w, b),
        jax=lambda x, skip, w, b: jax.nn.standardize(x + skip) * w + b,
        onnx="s = Add(x, skip) y = LayerNormalization(s, w, b)", weights="w b")


def separable_conv() -> Program:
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


def vocoder_layer() -> Program:
    """A residual layer of a vocoder."""
    def layer(nn: Any) -> Function:
        return lambda x, w, b: x + nn.conv1d(nn.leaky_relu(x, 0.1), w, b, padding=6, dilation=3)
    return Program(
        dict(x=normal(1, 192, 1000), w=weight(192, 192, 5), b=normal(192)), layer(uir), torch=layer(F),
        weights="w b", onnx="""h = LeakyRelu<alpha=0.1>(x)
                               c = Conv<pads=[6, 6], dilations=[3]>(h, w, b)
                               y = Add(x, c)""")


def strided_gradients() -> Program:
    """Both gradients of a discriminator's strided convolution."""
    return gradients_of_convolution(normal(8, 48, 32, 32), weight(96, 48, 4, 4), stride=2, padding=1)


def gated_tokens() -> Program:
    """A gated feed-forward layer on three tokens."""
    def layer(nn: Any) -> Function:
        return lambda x, gate, up, down: (nn.silu(x @ gate) * (x @ up)) @ down
    return Program(
        dict(x=normal(3, 896)) | normals("gate up", 896, 2432) | dict(down=weight(2432, 896)), layer(uir),
        torch=layer(F), jax=layer(jax.nn), weights="gate up down",
        onnx="""g = MatMul(x, gate) s = Sigmoid(g) a = Mul(g, s)
                u = MatMul(x, up) h = Mul(a, u) y = MatMul(h, down)""")


def quantized_linear() -> Program:
    """A quantized dense layer: unsigned bytes times weights of 7 bits, scaled for each output."""
    return Program(
        dict(x=integers(0, 256, np.uint8, 100, 1280), w=integers(-64, 64, np.int8, 1000, 1280),
             scale=normal(1000)),
        lambda x, w, scale: np.einsum("ik,jk->ij", x.astype(np.int32), w.astype(np.int32)).astype(
            np.float32) * scale,
        jax=lambda x, w, scale: jnp.einsum("ik,jk->ij", x, w, preferred_element_type=jnp.int32) * scale,
        weights="w scale",
        onnx="t = Transpose(w) p = MatMulInteger(x, t) f = Cast<to=1>(p) y = Mul(f, scale)")


def attention_by_tokens() -> Program:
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


def group_norm() -> Program:
    """A diffusion model's norm and activation."""
    def layer(nn: Any) -> Function:
        return lambda x, w, b: nn.silu(nn.group_norm(x, 32, w, b))
    return Program(
        dict(x=normal(2, 320, 48, 48)) | normals("w b", 320), layer(uir), torch=layer(F), weights="w b",
        onnx="h = GroupNormalization<num_groups=32>(x, w, b) s = Sigmoid(h) y = Mul(h, s)")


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


def embedding_bags() -> Program:
    """Sums of embeddings over bags of different lengths. PyTorch takes the bags end to end."""
    words, lengths = integers(0, 20000, np.int32, 4096, 64), integers(1, 65, np.int32, 4096)
    joined = torch.from_numpy(words[np.arange(64) < lengths[:, None]])
    starts = torch.from_numpy(lengths.cumsum(dtype=np.int32) - lengths)
    return Program(dict(table=normal(20000, 96), words=words, lengths=lengths), BAGS,
                   torch=lambda table, *_: F.embedding_bag(joined, table, starts, mode="sum"))


PROGRAMS = (conv3x3, conv_strided, conv_dilated, conv_depthwise, conv1x1, conv_gradients, merged_heads,
            thin_linear, matmul_i8, causal_attention, softmax, add_and_norm, separable_conv, vocoder_layer,
            strided_gradients, gated_tokens, quantized_linear, attention_by_tokens, group_norm,
            embedding_bags)
