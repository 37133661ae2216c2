"""The programs kept aside. Do not read them, or the code made of them, while you tune -O."""
import math
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F

import uir
from .program import Function, Program, integers, normal, normals, weight


def aside1() -> Program:
    """A ResNet's stem: a wide convolution of three channels, a batch norm, a ReLU and a pooling."""
    def stem(nn: Any) -> Function:
        return lambda x, w, mean, scale, shift, variance: nn.max_pool2d(
            nn.relu(nn.batch_norm(nn.conv2d(x, w, stride=2, padding=3), mean, variance, scale, shift)),
            kernel_size=3, stride=2, padding=1)
    return Program(
        dict(x=normal(2, 3, 224, 224), w=weight(64, 3, 7, 7)) | normals("mean scale shift", 64)
        | dict(variance=np.abs(normal(64)) + 0.5),
        stem(uir), torch=stem(F), weights="w mean scale shift variance",
        onnx="""c = Conv<strides=[2, 2], pads=[3, 3, 3, 3]>(x, w)
                n = BatchNormalization(c, scale, shift, mean, variance)
                h = Relu(n)
                y = MaxPool<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]>(h)""")


def aside2() -> Program:
    """A colour photograph made ready for a network: bytes to normalized planes."""
    def prepare(xp: Any) -> Function:
        return lambda x, mean, spread: ((x.astype(xp.float32) / 255 - mean) / spread).transpose(2, 0, 1)
    return Program(
        dict(x=integers(0, 256, np.uint8, 720, 1280, 3), mean=np.array([0.485, 0.456, 0.406], np.float32),
             spread=np.array([0.229, 0.224, 0.225], np.float32)),
        prepare(np), jax=prepare(jnp), weights="mean spread",
        torch=lambda x, mean, spread: x.permute(2, 0, 1).contiguous().float().div_(255).sub_(
            mean[:, None, None]).div_(spread[:, None, None]),
        onnx="""top = Constant<value_float=255.0>()
                f = Cast<to=1>(x) unit = Div(f, top) centred = Sub(unit, mean) n = Div(centred, spread)
                y = Transpose<perm=[2, 0, 1]>(n)""")


def aside3() -> Program:
    """The update of the trailing block in a blocked LU factorization, in doubles."""
    def update(c: Any, a: Any, b: Any) -> Any:
        return c - a @ b
    shapes = dict(c=(900, 900), a=(900, 96), b=(96, 900))
    return Program({name: normal(*shape).astype(np.float64) for name, shape in shapes.items()}, update,
                   torch=lambda c, a, b: torch.addmm(c, a, b, alpha=-1),
                   onnx="y = Gemm<alpha=-1.0>(a, b, c)", tolerance=1e-10)


def aside4() -> Program:
    """The feed-forward half of a small vision transformer's block."""
    def block(nn: Any, norm: Function) -> Function:
        return lambda x, scale, shift, b2, w1, b1, w2: x + nn.linear(
            nn.gelu(nn.linear(norm(x, scale, shift), w1, b1)), w2, b2)
    return Program(
        dict(x=normal(197, 384)) | normals("scale shift b2", 384)
        | dict(w1=weight(1536, 384), b1=normal(1536), w2=weight(384, 1536)),
        block(uir, uir.layer_norm), torch=block(F, lambda x, w, b: F.layer_norm(x, [384], w, b)),
        jax=lambda x, scale, shift, b2, w1, b1, w2: x + b2 + jax.nn.gelu(
            (jax.nn.standardize(x) * scale + shift) @ w1.T + b1, approximate=False) @ w2.T,
        weights="scale shift b2 w1 b1 w2",
        onnx="""n = LayerNormalization(x, scale, shift) h = Gemm<transB=1>(n, w1, b1) g = Gelu(h)
                o = Gemm<transB=1>(g, w2, b2) y = Add(x, o)""")


def aside5() -> Program:
    """Harris's response to corners."""
    def harris(xp: Any) -> Function:
        def summed(t: Any) -> Any:
            p = xp.pad(t, 1, mode="reflect")
            rows = p[:-2] + p[1:-1] + p[2:]
            return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]

        def response(x: Any) -> Any:
            p = xp.pad(x, 1, mode="reflect")
            across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
            dx = (across[:-2] + 2 * across[1:-1] + across[2:]) / 12
            dy = (down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]) / 12
            xx, xy, yy = summed(dx * dx), summed(dx * dy), summed(dy * dy)
            return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
        return response
    return Program(dict(x=normal(720, 1280)), harris(np), jax=harris(jnp),
                   opencv=lambda x: cv2.cornerHarris(x, 3, 3, 0.04))


def aside6() -> Program:
    """One new token's attention to a cache, with four heads of queries for each head of keys."""
    def attend(nn: Any) -> Function:
        return lambda q, k, v: (
            nn.softmax(q.reshape(1, 8, 4, 128) @ k.swapaxes(2, 3) * 128 ** -0.5, -1) @ v).reshape(q.shape)
    return Program(
        dict(q=normal(1, 32, 1, 128)) | normals("k v", 1, 8, 1500, 128), attend(uir), jax=attend(jax.nn),
        torch=lambda q, k, v: F.scaled_dot_product_attention(q, k, v, enable_gqa=True),
        onnx="y = Attention(q, k, v)")


def aside7() -> Program:
    """A step of a lattice Boltzmann fluid with nine velocities: collision, then periodic streaming."""
    moves = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    shares = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4

    def fluid(xp: Any) -> Function:
        def step(f: Any) -> Any:
            density = f.sum(0)
            ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
            uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
            base = 1 - 1.5 * (ux * ux + uy * uy)
            streamed = []
            for k, ((cx, cy), share) in enumerate(zip(moves, shares)):
                along = cx * ux + cy * uy
                settled = share * density * (base + 3 * along + 4.5 * along * along)
                streamed.append(xp.roll(f[k] + 1.6 * (settled - f[k]), (cy, cx), (0, 1)))
            return xp.stack(streamed)
        return step
    f = np.array(shares, np.float32)[:, None, None] * (1 + 0.05 * normal(9, 300, 800))
    return Program(dict(f=f), fluid(np), torch=fluid(torch), jax=fluid(jnp))


def aside8() -> Program:
    """A generator's transposed convolution, which doubles the image."""
    def layer(nn: Any) -> Function:
        return lambda x, w, b: nn.relu(nn.conv_transpose2d(x, w, b, stride=2, padding=1))
    return Program(
        dict(x=normal(4, 128, 16, 16), w=weight(128, 64, 4, 4), b=normal(64)), layer(uir), torch=layer(F),
        jax=lambda x, w, b: jax.nn.relu(b[:, None, None] + jax.lax.conv_transpose(
            x, w, (2, 2), "SAME", dimension_numbers=("NCHW", "OIHW", "NCHW"), transpose_kernel=True)),
        onnx="c = ConvTranspose<strides=[2, 2], pads=[1, 1, 1, 1]>(x, w, b) y = Relu(c)", weights="w b")


def aside9() -> Program:
    """A video frame from NV12 to interleaved RGB, in the fixed point of OpenCV's BT.601."""
    def convert(xp: Any) -> Function:
        def to_rgb(frame: Any) -> Any:
            luma = xp.maximum(frame[:1080].astype(xp.int32) - 16, 0) * 1220542 + (1 << 19)
            chroma = frame[1080:].reshape(540, 960, 2).astype(xp.int32) - 128
            chroma = xp.repeat(xp.repeat(chroma, 2, 0), 2, 1)
            u, v = chroma[..., 0], chroma[..., 1]
            rgb = xp.stack([luma + 1673527 * v, luma - 852492 * v - 409993 * u, luma + 2116026 * u], -1)
            return xp.clip(rgb >> 20, 0, 255).astype(xp.uint8)
        return to_rgb
    return Program(dict(frame=integers(0, 256, np.uint8, 1620, 1920)), convert(np), jax=convert(jnp),
                   opencv=lambda frame: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12))


def aside10() -> Program:
    """A step of an LSTM on a batch."""
    def cell(xp: Any, nn: Any) -> Function:
        def step(x: Any, h: Any, c: Any, wx: Any, wh: Any, b: Any) -> Any:
            i, f, g, o = xp.split(x @ wx.T + h @ wh.T + b, 4, 1)
            c = nn.sigmoid(f) * c + nn.sigmoid(i) * xp.tanh(g)
            return nn.sigmoid(o) * xp.tanh(c), c
        return step
    return Program(
        dict(x=normal(48, 300)) | normals("h c", 48, 512)
        | dict(wx=weight(2048, 300), wh=weight(2048, 512), b=normal(2048)),
        cell(np, uir), torch=lambda x, h, c, wx, wh, b: torch.lstm_cell(x, (h, c), wx, wh, b),
        jax=cell(jnp, jax.nn))


def aside11() -> Program:
    """The gradient of a logistic regression with a ridge, on a tall table."""
    def gradient(nn: Any) -> Function:
        return lambda x, labels, w: x.T @ (nn.sigmoid(x @ w) - labels) / len(labels) + 0.01 * w
    return Program(
        dict(x=normal(50000, 100), labels=(normal(50000) > 0).astype(np.float32), w=normal(100) / 10),
        gradient(uir), torch=gradient(torch), jax=gradient(jax.nn))


def aside12() -> Program:
    """A language model's cross-entropy loss for each token."""
    def loss(xp: Any, nn: Any) -> Function:
        return lambda logits, labels: -xp.take_along_axis(nn.log_softmax(logits), labels[:, None], 1)[:, 0]
    return Program(
        dict(logits=normal(96, 50257), labels=integers(0, 50257, np.int64, 96)), loss(np, uir),
        torch=lambda logits, labels: F.cross_entropy(logits, labels, reduction="none"), jax=loss(jnp, jax.nn),
        onnx='y = SoftmaxCrossEntropyLoss<reduction="none">(logits, labels)')


def aside13() -> Program:
    """An unsharp mask of interleaved colour."""
    def sharpen(x: Any) -> Any:
        blurred = uir.gaussian_blur(x.transpose(2, 0, 1), kernel_size=9, sigma=2.0).transpose(1, 2, 0)
        return 1.5 * x - 0.5 * blurred
    return Program(dict(x=normal(768, 1024, 3)), sharpen,
                   opencv=lambda x: cv2.addWeighted(x, 1.5, cv2.GaussianBlur(x, (9, 9), 2), -0.5, 0))


def aside14() -> Program:
    """The prediction of covariances in many small Kalman filters."""
    def predict(f: Any, p: Any, q: Any) -> Any:
        return f @ p @ f.swapaxes(1, 2) + q
    return Program(normals("f p", 5000, 12, 12) | dict(q=normal(12, 12)), predict, torch=predict, jax=predict,
                   weights="q",
                   onnx="t = Transpose<perm=[0, 2, 1]>(f) a = MatMul(f, p) b = MatMul(a, t) y = Add(b, q)")


def aside15() -> Program:
    """Squeeze and excitation: each channel is scaled by a small network of all the channels' means."""
    def block(nn: Any) -> Function:
        def excite(x: Any, w1: Any, b1: Any, w2: Any, b2: Any) -> Any:
            gate = nn.sigmoid(nn.relu(x.mean((2, 3)) @ w1.T + b1) @ w2.T + b2)
            return x * gate[:, :, None, None]
        return excite
    return Program(
        dict(x=normal(8, 512, 28, 28), w1=weight(32, 512), b1=normal(32), w2=weight(512, 32), b2=normal(512)),
        block(uir), torch=block(torch), jax=block(jax.nn), weights="w1 b1 w2 b2",
        onnx="""m = GlobalAveragePool(x) flat = Flatten(m) a = Gemm<transB=1>(flat, w1, b1) h = Relu(a)
                e = Gemm<transB=1>(h, w2, b2) s = Sigmoid(e)
                axes = Constant<value_ints=[2, 3]>() gate = Unsqueeze(s, axes) y = Mul(x, gate)""")


def aside16() -> Program:
    """A bilateral filter over a disc five pixels wide. OpenCV takes its exponentials from a table."""
    disc = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if i * i + j * j <= 4]

    def bilateral(xp: Any) -> Function:
        def filtered(x: Any) -> Any:
            p = xp.pad(x, 2, mode="reflect")
            total = norm = 0
            for i, j in disc:
                near = p[2 + i:722 + i, 2 + j:1282 + j]
                share = math.exp(-(i * i + j * j) / (2 * 1.5 ** 2)) * xp.exp((near - x) ** 2 / (-2 * 30 ** 2))
                total, norm = total + share * near, norm + share
            return total / norm
        return filtered
    return Program(dict(x=integers(0, 256, np.uint8, 720, 1280).astype(np.float32)), bilateral(np),
                   jax=bilateral(jnp), opencv=lambda x: cv2.bilateralFilter(x, 5, 30, 1.5), tolerance=1e-3)


def aside17() -> Program:
    """The three gradients of a dense layer with a ReLU, from its saved output."""
    def backward(x: Any, w: Any, y: Any, dy: Any) -> Any:
        dz = dy * (y > 0)
        return dz @ w, dz.T @ x, dz.sum(0)
    return Program(dict(x=normal(256, 784), w=weight(512, 784)) | normals("y dy", 256, 512), backward,
                   torch=backward, jax=backward)


def aside18() -> Program:
    """The price of an Asian call by Monte Carlo, from given shocks over a year of trading days."""
    def price(xp: Any) -> Function:
        def payoff(shocks: Any) -> Any:
            steps = (0.03 - 0.2 ** 2 / 2) / 252 + 0.2 / math.sqrt(252) * shocks
            paths = 100 * xp.exp(steps.cumsum(1))
            return math.exp(-0.03) * xp.clip(paths.mean(1) - 100, 0, None).mean()
        return payoff
    return Program(dict(shocks=normal(8000, 252)), price(np), torch=price(torch), jax=price(jnp))


# The names say nothing, since they show in the tables.
PROGRAMS = (aside1, aside2, aside3, aside4, aside5, aside6, aside7, aside8, aside9, aside10, aside11, aside12,
            aside13, aside14, aside15, aside16, aside17, aside18)
