"""NumPy's folds, running folds and sorts."""
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import DType, is_float
from ..errors import TraceError
from .elementwise import BOOL, absolute, extremes, maximum, minimum, sqrt, where
from .graph import axes_in, axis_in
from .indexing import diagonal
from .shaping import Axes, full, part, ravel, stack
from .sizes import product
from .tensor import Operand, Tensor, as_tensor, emit, implements

Axis = Axes | None
MOST_IN_A_NETWORK = 49  # values, as in a window of 7 by 7


def fold(op: str, x: Tensor, axis: Axis, keep: bool) -> Tensor:
    """In the dtype of x. No terms give the op's identity."""
    axes = axes_in(axis, x.ndim)
    if x.dtype == BOOL:
        op = "or" if op in ("add", "max") else "and"
    if x.is_empty:
        least, most = extremes(x.dtype)
        shape = [1 if k in axes else extent for k, extent in enumerate(x.shape) if keep or k not in axes]
        return full(shape, {"add": 0, "or": 0, "mul": 1, "and": 1, "max": least, "min": most}[op], x.dtype)
    return emit("reduce", x, op=op, axes=axes, **({"keep": True} if keep else {})) if axes else x.copy()


def _as_total(a: Operand, dtype: DTypeLike | None) -> Tensor:
    """NumPy adds integers in 64 bits."""
    a = as_tensor(a)
    usual = a.dtype if is_float(a.dtype) else np.uint64 if a.dtype.kind == "u" else np.int64
    return a.astype(dtype or usual)


def _as_real(a: Operand, dtype: DTypeLike | None = None) -> Tensor:
    a = as_tensor(a)
    wanted: DType = np.dtype(dtype or (a.dtype if is_float(a.dtype) else np.float64))
    return a.astype(wanted)


@implements(np.sum)
def sum(a: Operand, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Tensor:
    return fold("add", _as_total(a, dtype), axis, keepdims)


@implements(np.prod)
def prod(a: Operand, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Tensor:
    return fold("mul", _as_total(a, dtype), axis, keepdims)


def _extreme(op: str, a: Operand, axis: Axis, keepdims: bool) -> Tensor:
    a = as_tensor(a)
    if product(a.shape[k] for k in axes_in(axis, a.ndim)) == 0:
        raise ValueError(f"an array of shape {list(a.shape)} has no {op} along axis {axis}")
    return fold(op, a, axis, keepdims)


@implements(np.max, np.amax)
def max(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _extreme("max", a, axis, keepdims)


@implements(np.min, np.amin)
def min(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _extreme("min", a, axis, keepdims)


@implements(np.any)
def any(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return fold("max", as_tensor(a).astype(bool), axis, keepdims)


@implements(np.all)
def all(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return fold("min", as_tensor(a).astype(bool), axis, keepdims)


@implements(np.count_nonzero)
def count_nonzero(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return sum(as_tensor(a).astype(bool), axis, keepdims=keepdims)


def _statistic(function: str, x: Tensor, axis: Axis, keepdims: bool, **attributes: float) -> Tensor:
    if x.is_empty:
        return fold("add", x, axis, keepdims) * np.nan
    keep = {"keep": True} if keepdims else {}
    return emit(f"call {function}", x, axis=axes_in(axis, x.ndim), **keep, **attributes)


@implements(np.mean)
def mean(a: Operand, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Tensor:
    return _statistic("mean", _as_real(a, dtype), axis, keepdims)


@implements(np.var)
def var(a: Operand, axis: Axis = None, dtype: DTypeLike | None = None, *, ddof: int = 0,
        keepdims: bool = False) -> Tensor:
    return _statistic("var", _as_real(a, dtype), axis, keepdims, correction=ddof)


def _root(squares: Tensor) -> Tensor:
    """Its slope at 0 is 0, as that of PyTorch's norms is."""
    is_zero = squares == 0
    return where(is_zero, 0, sqrt(where(is_zero, 1, squares)))


@implements(np.std)
def std(a: Operand, axis: Axis = None, dtype: DTypeLike | None = None, *, ddof: int = 0,
        keepdims: bool = False) -> Tensor:
    return _root(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


@implements(np.linalg.norm)
def norm(x: Operand, ord: float | None = None, axis: Axis = None, keepdims: bool = False) -> Tensor:
    x = _as_real(x)
    if ord is not None and (len(axes_in(axis, x.ndim)) != 1 or ord not in (1, 2, np.inf)):
        raise TraceError("uir traces np.linalg.norm with no ord, or with 1, 2 or inf along one axis")
    if ord in (None, 2):
        return _root(fold("add", x * x, axis, keepdims))
    return fold("add" if ord == 1 else "max", absolute(x), axis, keepdims)


@implements(np.trace)
def trace(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return sum(diagonal(a, offset, axis1, axis2), -1)


def _along_one(a: Operand, axis: int | None) -> tuple[Tensor, int]:
    a = ravel(a) if axis is None else as_tensor(a)
    return a, axis_in(axis or 0, a.ndim)


def running(op: str, x: Tensor, axis: int) -> Tensor:
    """In the dtype of x."""
    return x.copy() if x.is_empty else emit("scan", x, op=op, axis=axis)


@implements(np.cumsum)
def cumsum(a: Operand, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    return running("add", *_along_one(_as_total(a, dtype), axis))


@implements(np.cumprod)
def cumprod(a: Operand, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    return running("mul", *_along_one(_as_total(a, dtype), axis))


@implements(np.diff)
def diff(a: Operand, n: int = 1, axis: int = -1) -> Tensor:
    a = as_tensor(a)
    for _ in range(n):
        count = a.shape[axis] - 1 if a.shape[axis] > 0 else 0
        earlier, later = part(a, axis, 0, count), part(a, axis, 1, count)
        a = later ^ earlier if a.dtype == BOOL else later - earlier
    return a


def _ordered(function: str, a: Operand, axis: int | None, dtype: DTypeLike | None,
             **attributes: Any) -> Tensor:
    a, along = _along_one(a, axis)
    if a.is_empty and "keep" not in attributes:
        return a.astype(dtype or a.dtype)
    if a.is_empty:
        return _extreme("max", a, along, attributes["keep"]).astype(dtype or a.dtype)
    numbers = a.astype(np.uint8) if a.dtype == BOOL else a
    return emit(f"call {function}", numbers, axis=along, **attributes).astype(dtype or a.dtype)


def _arg_extreme(function: str, a: Operand, axis: int | None, keepdims: bool) -> Tensor:
    found = _ordered(function, a, axis, np.int64, keep=keepdims)
    shape: Sequence[int] = [1] * as_tensor(a).ndim
    return found.reshape(shape) if axis is None and keepdims else found


@implements(np.argmax)
def argmax(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return _arg_extreme("argmax", a, axis, keepdims)


@implements(np.argmin)
def argmin(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return _arg_extreme("argmin", a, axis, keepdims)


def _comparisons(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's merge exchange, which puts any values in order."""
    top = 1 << (count - 1).bit_length() >> 1
    for step in (top >> k for k in range(top.bit_length())):
        yield from ((i, i + step) for i in range(count - step) if not i & step)
        for span in (top >> k for k in range((top // step).bit_length() - 1)):
            yield from ((i, i + span - step) for i in range(count - span + step) if i & step)


def _in_order(x: Tensor, axis: int) -> list[Tensor] | None:
    """A short axis's elements from the least up, by min and max alone, so a NaN spreads to all of them."""
    count = x.shape[axis]
    if not isinstance(count, int) or not 0 < count <= MOST_IN_A_NETWORK or x.is_empty:
        return None
    values = [x[(slice(None),) * axis + (k,)] for k in range(count)]
    for i, j in _comparisons(count):
        values[i], values[j] = minimum(values[i], values[j]), maximum(values[i], values[j])
    return values


@implements(np.median)
def median(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    x = as_tensor(a)
    axes = axes_in(axis, x.ndim)
    others = [k for k in range(x.ndim) if k not in axes]
    count = product(x.shape[k] for k in axes)
    if not isinstance(count, int) or count == 0:
        raise TraceError("a median needs a fixed number of values, and at least one")
    rows = x.transpose(*others, *axes).reshape(*(x.shape[k] for k in others), count)
    places = sorted({(count - 1) // 2, count // 2})
    if values := _in_order(rows, len(others)):
        middle = [_as_real(values[k]) for k in places]
    else:
        ordered = _as_real(sort(rows))
        middle = [where(ordered[..., -1] == ordered[..., -1], ordered[..., k], np.nan) for k in places]
    found = mean(stack(middle), 0) if count % 2 == 0 else middle[0]
    return found.reshape([1 if k in axes else n for k, n in enumerate(x.shape)]) if keepdims else found


@implements(np.sort)
def sort(a: Operand, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tensor:
    """Every kind is stable."""
    x, along = _along_one(a, axis)
    values = None if is_float(x.dtype) else _in_order(x, along)
    return stack(values, along) if values else _ordered("sort", x, along, None)


@implements(np.argsort)
def argsort(a: Operand, axis: int | None = -1, kind: str | None = None, *,
            stable: bool | None = None) -> Tensor:
    """Every kind is stable."""
    return _ordered("argsort", a, axis, np.int64)
