"""The programs on which -O may be tuned."""
import warnings
from typing import Any

import cv2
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


def gram() -> Program:
    def product(x: Any) -> Any:
        return x.T @ x
    return Program(dict(x=normal(2048, 384)), product, torch=product, jax=product,
                   onnx="y = Gemm<transA=1>(x, x)")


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


def matvec() -> Program:
    return Program(dict(a=normal(4096, 2048), x=normal(2048)), lambda a, x: a @ x, torch=torch.mv,
                   jax=jnp.matmul, onnx="y = MatMul(a, x)", weights="a")


def matmul_i8() -> Program:
    """The weights have 7 bits, as is usual where a library's sums of pairs saturate at 16."""
    return Program(dict(x=integers(-128, 128, np.int8, 256, 768), w=integers(-64, 64, np.int8, 768, 768)),
                   lambda x, w: x.astype(np.int32) @ w.astype(np.int32), torch=torch._int_mm,
                   jax=lambda x, w: jnp.matmul(x, w, preferred_element_type=jnp.int32),
                   onnx="y = MatMulInteger(x, w)", weights="w")


def distances() -> Program:
    def between(xp: Any) -> Function:
        return lambda a, b: xp.sqrt(((a[:, None] - b[None]) ** 2).sum(-1))
    return Program(normals("a b", 1024, 64), between(np), torch=torch.cdist, jax=between(jnp))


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


def median3() -> Program:
    """With each column of three in order, the median of nine is that of three candidates."""
    def median(xp: Any) -> Function:
        def ordered(a: Any, b: Any, c: Any) -> tuple[Any, Any, Any]:
            low, high = xp.minimum(a, b), xp.maximum(a, b)
            return xp.minimum(low, c), xp.maximum(low, xp.minimum(high, c)), xp.maximum(high, c)

        def filtered(x: Any) -> Any:
            p = xp.pad(x, 1, mode="edge")
            columns = ordered(p[:-2], p[1:-1], p[2:])
            low, mid, high = (ordered(t[:, :-2], t[:, 1:-1], t[:, 2:]) for t in columns)
            return ordered(low[2], mid[1], high[0])[1]
        return filtered
    return Program(dict(x=integers(0, 256, np.uint8, 2160, 3840)), median(np), jax=median(jnp),
                   opencv=lambda x: cv2.medianBlur(x, 3))


def opening() -> Program:
    return Program(dict(x=integers(0, 256, np.uint8, 1080, 1920)), lambda x: uir.opening(x, kernel_size=7),
                   opencv=lambda x: cv2.morphologyEx(x, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)))


def integral_image() -> Program:
    def sums(x: Any) -> Any:
        return x.cumsum(1, dtype=np.int32).cumsum(0, dtype=np.int32)
    return Program(dict(x=integers(0, 256, np.uint8, 1080, 1920)), sums, jax=sums,
                   torch=lambda x: x.cumsum(1, dtype=torch.int32).cumsum(0, dtype=torch.int32),
                   opencv=lambda x: cv2.integral(x)[1:, 1:])


def resize() -> Program:
    return Program(
        dict(x=normal(720, 1280)), lambda x: uir.resize_bilinear(x, 1080, 1920),
        torch=lambda x: F.interpolate(x[None, None], (1080, 1920), mode="bilinear")[0, 0],
        opencv=lambda x: cv2.resize(x, (1920, 1080)), tolerance=1e-3,
        onnx="""size = Constant<value_ints=[1080, 1920]>()
                y = Resize<mode="linear">(x, , , size)""")


def blur_then_warp() -> Program:
    """A lens correction, which reads the blurred image at the places that two maps give."""
    down, across = np.mgrid[-1:1:1080j, -1:1:1920j]
    shrink = 1 - 0.1 * (down ** 2 + across ** 2)
    rows, columns = ((1 + place * shrink) * (n - 1) / 2 for place, n in ((down, 1080), (across, 1920)))
    return Program(
        dict(x=normal(1080, 1920), places=np.stack([columns, rows], -1).astype(np.int16)),
        lambda x, places: uir.gaussian_blur(x, kernel_size=5, sigma=1.0)[places[..., 1], places[..., 0]],
        opencv=lambda x, places: cv2.remap(
            cv2.GaussianBlur(x, (5, 5), 1), places, np.empty(0), cv2.INTER_NEAREST))


def edge_strength() -> Program:
    def sobel(xp: Any) -> Function:
        def magnitude(x: Any) -> Any:
            p = xp.pad(x, 1, mode="reflect")
            across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
            dx = across[:-2] + 2 * across[1:-1] + across[2:]
            dy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
            return xp.sqrt(dx * dx + dy * dy)
        return magnitude
    return Program(dict(x=normal(1080, 1920)), sobel(np), jax=sobel(jnp),
                   opencv=lambda x: cv2.magnitude(cv2.Sobel(x, -1, 1, 0), cv2.Sobel(x, -1, 0, 1)))


SPARSE_MATVEC = """\
%starts = param slot=0 dtype=i32 shape=[50001]
%columns = param slot=1 dtype=i32 shape=[1600000]
%values = param slot=2 dtype=f32 shape=[1600000]
%x = param slot=3 dtype=f32 shape=[50000]
%y = param slot=4 dtype=f32 shape=[50000]

%i = range 50000
%next = add %i 1
%start_at = shrink %starts %i shape=[]
%stop_at = shrink %starts %next shape=[]
%start = load %start_at
%stop = load %stop_at
%count = sub %stop %start
%y_at = shrink %y %i shape=[]
%reset = store %y_at 0
%total = after %y_at %reset
%j = range %count
%any_k = add %start %j
%k = clamp %any_k 0 1599999
%column_at = shrink %columns %k shape=[]
%any_column = load %column_at
%column = clamp %any_column 0 49999
%value_at = shrink %values %k shape=[]
%x_at = shrink %x %column shape=[]
%value = load %value_at
%factor = load %x_at
%term = mul %value %factor
%added = accumulate %total %term op=add
%row = end %added %j
%rows = end %row %i
"""


def sparse_matvec() -> Program:
    """Compressed rows, of 32 elements on average."""
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    n, count = 50_000, 1_600_000
    places = np.sort(np.random.default_rng(0).choice(n * n, count, replace=False))
    starts = np.searchsorted(places, np.arange(n + 1) * n).astype(np.int32)
    return Program(
        dict(starts=starts, columns=(places % n).astype(np.int32), values=normal(count), x=normal(n)),
        SPARSE_MATVEC, torch=lambda starts, columns, values, x: torch.sparse_csr_tensor(
            starts, columns, values, (n, n), check_invariants=False) @ x)


def heat() -> Program:
    """Eight steps of diffusion on a plate with insulated edges."""
    def steps(step: Function) -> Function:
        def run(u: Any) -> Any:
            for _ in range(8):
                u = step(u)
            return u
        return run

    def diffuse(xp: Any) -> Function:
        def step(u: Any) -> Any:
            p = xp.pad(u, 1, mode="edge")
            return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)
        return steps(step)
    taps = np.array([[0, 0.2, 0], [0.2, 0.2, 0.2], [0, 0.2, 0]], np.float32)
    return Program(dict(u=normal(1024, 1024)), diffuse(np), jax=diffuse(jnp),
                   opencv=steps(lambda u: cv2.filter2D(u, -1, taps, borderType=cv2.BORDER_REPLICATE)))


def n_body() -> Program:
    def accelerations(places: Any, masses: Any) -> Any:
        apart = places[None] - places[:, None]
        squared = (apart * apart).sum(-1) + 0.01
        return (apart * (masses / (squared * np.sqrt(squared)))[..., None]).sum(1)

    def by_axis(xp: Any) -> Function:
        """The libraries are slow along a last axis of 3."""
        def run(places: Any, masses: Any) -> Any:
            dx, dy, dz = (places[None, :, k] - places[:, None, k] for k in range(3))
            squared = dx * dx + dy * dy + dz * dz + 0.01
            pull = masses / (squared * xp.sqrt(squared))
            return xp.stack([(apart * pull).sum(1) for apart in (dx, dy, dz)], 1)
        return run
    return Program(dict(places=normal(1024, 3), masses=np.abs(normal(1024))), accelerations,
                   torch=by_axis(torch), jax=by_axis(jnp))


PROGRAMS = (conv3x3, conv_strided, conv_dilated, conv_depthwise, conv1x1, conv_gradients, gram, merged_heads,
            thin_linear, matvec, matmul_i8, distances, causal_attention, softmax, add_and_norm, median3,
            opening, integral_image, resize, blur_then_warp, edge_strength, sparse_matvec, heat, n_body)
