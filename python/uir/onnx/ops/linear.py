"""Products, determinants and Fourier transforms."""
import math

import numpy as np

from ... import std
from ...trace import products, reductions
from ...trace.elementwise import absolute, cos, sin, where
from ...trace.graph import axis_in
from ...trace.indexing import gathered, inside, places_along, taken
from ...trace.loops import iterate
from ...trace.shaping import arange, iota, moveaxis, ones, stack, windows
from ...trace.sizes import Extent
from ...trace.tensor import Tensor
from ..known import extents, folded, integers
from ..registry import Node, operator

operator("MatMul")(products.matmul)


@operator("Gemm")
def gemm(a: Tensor, b: Tensor, c: Tensor | None = None, *, alpha: float = 1.0, beta: float = 1.0,
         transA: int = 0, transB: int = 0) -> Tensor:
    a = a.mT if transA and a.ndim > 1 else a
    product = std.linear(a, b) if transB and not (a.is_empty or b.is_empty) else a @ (b.T if transB else b)
    total = product if alpha == 1 else product * alpha
    return (total if c is None or not beta else total + (c if beta == 1 else c * beta)).astype(a.dtype)


@operator("Einsum")
def einsum(*inputs: Tensor, equation: str) -> Tensor:
    return products.einsum(equation, *inputs)


@operator("Det")
def determinant(x: Tensor) -> Tensor:
    """Gaussian elimination, which takes the largest pivot in each column."""
    count, rows = x.shape[-1], iota(x.shape, -2)

    def eliminate(k: Tensor, state: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        matrix, result = state
        column = taken(matrix, k.reshape(1), x.ndim - 1)
        best = reductions.argmax(where(rows >= k, absolute(column), -1), -2, keepdims=True)
        exchanged = inside(where(rows == k, best, where(rows == best, k, rows)), count)
        matrix = gathered(matrix, places_along(exchanged, x.ndim - 2, x.shape))
        row = taken(matrix, k.reshape(1), x.ndim - 2)
        pivot, column = (taken(each, k.reshape(1), x.ndim - 1) for each in (row, matrix))
        matrix = matrix - where((rows > k) & (pivot != 0), column / pivot, 0) * row
        return [matrix, result * where(best == k, pivot, -pivot)], []

    start = [x.astype(np.float64), ones((*x.shape[:-2], 1, 1))]
    return iterate(count, start, eliminate)[0][1].reshape(x.shape[:-2]).astype(x.dtype)


def _transform(x: Tensor, length: Extent, count: Extent, inverse: bool) -> Tensor:
    """The first `count` outputs for [..., samples, 1 or 2], as a product with a table of the factors."""
    turn = (2 if inverse else -2) * math.pi
    angles = (arange(x.shape[-2])[:, None] * arange(count) % length) * turn / length
    real, imaginary = (folded(wave(angles).astype(x.dtype)) for wave in (cos, sin))
    parts = [x[..., 0] @ real, x[..., 0] @ imaginary]
    if x.shape[-1] == 2:
        parts = [parts[0] - x[..., 1] @ imaginary, parts[1] + x[..., 1] @ real]
    return stack(parts, -1) / length if inverse else stack(parts, -1)


@operator("DFT")
def dft(x: Tensor, given_length: Tensor | None = None, given_axis: Tensor | None = None, *, axis: int = 1,
        inverse: int = 0, onesided: int = 0, node: Node) -> Tensor:
    axis = axis if node.version < 20 else -2 if given_axis is None else integers(given_axis)[0]
    axis = axis_in(axis, x.ndim)
    x = moveaxis(x, axis, -2)
    to_real = inverse and onesided
    usual = (x.shape[-2] - 1) * 2 if to_real else x.shape[-2]
    length = usual if given_length is None else extents(given_length)[0]
    if to_real:  # each bin also stands for its mirror image
        x = x[..., :length // 2 + 1, :]
        bins = iota(x.shape, -2)
        y = _transform(where((bins == 0) | (2 * bins == length), x, 2 * x), length, length, True)[..., :1]
    else:
        y = _transform(x[..., :length, :], length, length // 2 + 1 if onesided else length, bool(inverse))
    return moveaxis(y, -2, axis)


@operator("STFT")
def stft(signal: Tensor, step: Tensor, window: Tensor | None = None, given_length: Tensor | None = None, *,
         onesided: int = 1) -> Tensor:
    length = window.shape[0] if window is not None else signal.shape[1]
    length = length if given_length is None else extents(given_length)[0]
    frames = windows(signal.mT, [length], integers(step)).transpose(0, 2, 3, 1)
    frames = frames if window is None else frames * window[:, None]
    return _transform(frames, length, length // 2 + 1 if onesided else length, False)
