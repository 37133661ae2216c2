"""NumPy's functions that make arrays, and that move their elements about."""
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import TraceError
from .elementwise import where
from .graph import axes_in, axis_in
from .sizes import Extent, Shape, extent_of, is_extent, joint_shape, product, same, same_shape, shape_of
from .tensor import Operand, Tensor, as_tensor, converted, emit, empty, has_elements, implements, joint_dtype

Axes = int | Sequence[int]


def _moved(x: Tensor, shape: Shape, op: str, /, *operands: object, **attributes: object) -> Tensor:
    """The op's result has this shape, unless it has no elements."""
    return (emit(op, x, *operands, **attributes) if has_elements(shape) else empty(shape, x.dtype)).view_of(x)


@implements(np.shape)
def shape(a: Tensor) -> Shape:
    return a.shape


@implements(np.ndim)
def ndim(a: Tensor) -> int:
    return a.ndim


@implements(np.size)
def size(a: Tensor, axis: int | None = None) -> Extent:
    return a.size if axis is None else a.shape[axis]


@implements(np.reshape)
def reshape(a: Operand, shape: Extent | Iterable[Extent]) -> Tensor:
    a, wanted = as_tensor(a), list(shape_of(shape))
    unknown = [axis for axis, extent in enumerate(wanted) if same(extent, -1)]
    if len(unknown) == 1 and not same(rest := -product(wanted), 0):
        wanted[unknown[0]] = a.size // rest
    if any(extent < 0 for extent in wanted) or product(wanted) != a.size:
        raise ValueError(f"an array of shape {list(a.shape)} cannot take the shape {list(shape_of(shape))}")
    if same_shape(wanted, a.shape):
        return a.view_of(a, ...)
    source = a.value.statement
    if source and source.op == "reshape":  # one line says it all
        return emit("reshape", source.operands[0], shape=wanted).view_of(a)
    return _moved(a, tuple(wanted), "reshape", shape=wanted)


@implements(np.ravel)
def ravel(a: Operand) -> Tensor:
    return reshape(a, -1)


@implements(np.transpose)
def transpose(a: Operand, axes: Sequence[int] | None = None) -> Tensor:
    a = as_tensor(a)
    order = list(reversed(range(a.ndim))) if axes is None else axes_in(axes, a.ndim)
    if len(order) != a.ndim:
        raise ValueError(f"an array of rank {a.ndim} cannot be transposed by the axes {axes}")
    if order == sorted(order):
        return a.view_of(a, ...)
    return _moved(a, tuple(a.shape[axis] for axis in order), "permute", axes=order)


@implements(np.swapaxes)
def swapaxes(a: Operand, axis1: int, axis2: int) -> Tensor:
    a = as_tensor(a)
    order, first, second = list(range(a.ndim)), axis_in(axis1, a.ndim), axis_in(axis2, a.ndim)
    order[first], order[second] = second, first
    return transpose(a, order)


@implements(np.matrix_transpose)
def matrix_transpose(x: Operand) -> Tensor:
    return swapaxes(x, -1, -2)


@implements(np.moveaxis)
def moveaxis(a: Operand, source: Axes, destination: Axes) -> Tensor:
    a = as_tensor(a)
    moved = dict(zip(axes_in(destination, a.ndim), axes_in(source, a.ndim), strict=True))
    rest = (axis for axis in range(a.ndim) if axis not in moved.values())
    return transpose(a, [moved[axis] if axis in moved else next(rest) for axis in range(a.ndim)])


@implements(np.squeeze)
def squeeze(a: Operand, axis: Axes | None = None) -> Tensor:
    a = as_tensor(a)
    ones = [each for each in axes_in(axis, a.ndim) if a.shape[each] == 1]
    if axis is not None and len(ones) != len(axes_in(axis, a.ndim)):
        raise ValueError(f"axis {axis} of an array of shape {list(a.shape)} cannot be squeezed out")
    return reshape(a, [extent for each, extent in enumerate(a.shape) if each not in ones])


@implements(np.expand_dims)
def expand_dims(a: Operand, axis: Axes) -> Tensor:
    a = as_tensor(a)
    rank = a.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    added, old = axes_in(axis, rank), iter(a.shape)
    return reshape(a, [1 if each in added else next(old) for each in range(rank)])


def along(vector: Operand, axis: int, rank: int) -> Tensor:
    """A vector, laid along one axis so that it broadcasts over the later ones."""
    return reshape(vector, [-1] + [1] * (rank - 1 - axis_in(axis, rank)))


@implements(np.broadcast_to)
def broadcast_to(array: Operand, shape: Extent | Iterable[Extent]) -> Tensor:
    array, wanted = as_tensor(array), shape_of(shape)
    if not same_shape(joint_shape(array.shape, wanted), wanted):
        raise ValueError(f"the shape {list(array.shape)} does not broadcast to {list(wanted)}")
    if same_shape(array.shape, wanted):
        return array.view_of(array)
    return _moved(array, wanted, "expand", shape=wanted)


@implements(np.flip)
def flip(m: Operand, axis: Axes | None = None) -> Tensor:
    m = as_tensor(m)
    return _moved(m, m.shape, "flip", axes=axes_in(axis, m.ndim)) if m.ndim else m


def block(x: Tensor, starts: Sequence[Extent], shape: Sequence[Extent]) -> Tensor:
    """A part that the caller knows to lie inside."""
    return x if same_shape(shape, x.shape) else _moved(x, tuple(shape), "shrink", *starts, shape=shape)


def part(x: Tensor, axis: int, start: Extent, count: Extent) -> Tensor:
    starts, extents = list[Extent]([0] * x.ndim), list(x.shape)
    starts[axis], extents[axis] = start, count
    return block(x, starts, extents)


@implements(np.concatenate)
def concatenate(arrays: Iterable[Operand], axis: int | None = 0) -> Tensor:
    tensors = [ravel(each) if axis is None else as_tensor(each) for each in arrays]
    dtype, first = joint_dtype(*(each.copy() for each in tensors)), tensors[0]
    axis = axis_in(axis or 0, first.ndim)
    for other in tensors:
        off_axis = [k for k in range(first.ndim) if k != axis]
        if other.ndim != first.ndim or any(other.shape[k] != first.shape[k] for k in off_axis):
            raise ValueError(f"the shapes {list(first.shape)} and {list(other.shape)} differ off axis {axis}")
    filled = [each.astype(dtype) for each in tensors if not each.is_empty]
    if not filled:
        length = sum(each.shape[axis] for each in tensors)
        return empty((*first.shape[:axis], length, *first.shape[axis + 1:]), dtype)
    return emit("concat", *filled, axis=axis) if len(filled) > 1 else filled[0]


@implements(np.stack)
def stack(arrays: Iterable[Operand], axis: int = 0) -> Tensor:
    return concatenate([expand_dims(each, axis) for each in arrays], axis)


@implements(np.hstack)
def hstack(tup: Iterable[Operand]) -> Tensor:
    tensors = [each if each.ndim else ravel(each) for each in map(as_tensor, tup)]
    return concatenate(tensors, 0 if tensors[0].ndim == 1 else 1)


@implements(np.vstack)
def vstack(tup: Iterable[Operand]) -> Tensor:
    return concatenate([each if each.ndim > 1 else reshape(each, (1, -1)) for each in map(as_tensor, tup)])


@implements(np.split)
def split(ary: Operand, indices_or_sections: int | Sequence[Extent], axis: int = 0) -> list[Tensor]:
    ary = as_tensor(ary)
    axis = axis_in(axis, ary.ndim)
    length, cuts = ary.shape[axis], indices_or_sections
    if not isinstance(cuts, Iterable):
        if length % cuts != 0:
            raise ValueError(f"an axis of {length} cannot be split into {cuts} equal parts")
        cuts = [length // cuts * k for k in range(1, cuts)]
    earlier = [slice(None)] * axis
    return [ary[*earlier, start:stop] for start, stop in zip([0, *cuts], [*cuts, None])]


def _repeated(x: Tensor, counts: Sequence[Extent], whole: bool) -> Tensor:
    """Each axis so many times over: as a whole, or element by element."""
    pairs = list(zip(counts, x.shape))
    split_axes = [[(1, count), (extent, extent)][::1 if whole else -1] for count, extent in pairs]
    before, after = ([pair[k] for both in split_axes for pair in both if not same(pair[1], 1)]
                     for k in (0, 1))
    repeated = broadcast_to(reshape(x, before), after)
    return reshape(repeated, [count * extent for count, extent in pairs]).copy()


@implements(np.tile)
def tile(A: Operand, reps: Extent | Iterable[Extent]) -> Tensor:
    x, counts = as_tensor(A), shape_of(reps)
    rank = max(x.ndim, len(counts))
    x = reshape(x, (1,) * (rank - x.ndim) + x.shape)
    return _repeated(x, (1,) * (rank - len(counts)) + counts, whole=True)


@implements(np.repeat)
def repeat(a: Operand, repeats: Extent, axis: int | None = None) -> Tensor:
    a = ravel(a) if axis is None else as_tensor(a)
    chosen = axis_in(axis or 0, a.ndim)
    return _repeated(a, [extent_of(repeats) if k == chosen else 1 for k in range(a.ndim)], whole=False)


@implements(np.roll)
def roll(a: Operand, shift: Axes, axis: Axes | None = None) -> Tensor:
    a = as_tensor(a)
    if axis is None:
        return reshape(roll(ravel(a), shift, 0), a.shape).copy()
    for places, each in zip(*(np.ravel(listed).tolist() for listed in np.broadcast_arrays(shift, axis))):
        length = a.shape[each]
        places = places % length if isinstance(length, int) and length else places
        if places and not a.is_empty:
            widths = [(max(places, 0), max(-places, 0)) if k == axis_in(each, a.ndim) else (0, 0)
                      for k in range(a.ndim)]
            a = part(pad(a, widths, "wrap"), each, max(-places, 0), length)
    return a.copy()


@implements(np.pad)
def pad(array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Operand = 0) -> Tensor:
    if mode not in ("constant", "edge", "reflect", "wrap"):
        raise TraceError(
            f"uir cannot trace np.pad with mode={mode!r}; it has constant, edge, reflect and wrap")
    x = as_tensor(array)
    widths = np.broadcast_to(np.array(pad_width, object), (x.ndim, 2))
    before, after = (list(shape_of(widths[:, side])) for side in (0, 1))
    if any(width < 0 for width in before + after):
        raise ValueError("an amount of padding cannot be negative")
    if all(same(width, 0) for width in before + after):
        return x.copy()
    padded = tuple(sum(three) for three in zip(before, x.shape, after))
    if x.is_empty and not has_elements(padded):
        return empty(padded, x.dtype)
    if mode != "constant":
        return emit("pad", x, before=before, after=after, mode=mode)
    fill = converted(constant_values, x.dtype)
    if fill.ndim:
        raise TraceError("uir traces np.pad with one constant value only")
    if x.is_empty:
        return full(padded, fill)
    if (number := fill.value.data) is None:
        return where(pad(ones(x.shape, bool), widths), pad(x, widths), fill)
    return emit("pad", x, before=before, after=after, **({"value": number} if any(number.tobytes()) else {}))


def windows(x: Tensor, shape: Sequence[Extent], stride: Sequence[int] = (),
            dilation: Sequence[int] = ()) -> Tensor:
    """The op `window`, along the last axes."""
    first, ones = x.ndim - len(shape), [1] * len(shape)
    rooms = [extent - (taps - 1) * step - 1
             for extent, taps, step in zip(x.shape[first:], shape, dilation or ones)]
    if any(room < 0 for room in rooms):
        raise ValueError(f"a window of {list(shape)} does not fit in an array of shape {list(x.shape)}")
    if x.is_empty:
        counts = [room // step + 1 for room, step in zip(rooms, stride or ones)]
        return empty((*x.shape[:first], *counts, *shape), x.dtype)
    steps = {key: list(each) for key, each in (("stride", stride), ("dilation", dilation)) if set(each) - {1}}
    return emit("window", x, shape=shape, **steps)


@implements(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(x: Operand, window_shape: Axes, axis: Axes | None = None) -> Tensor:
    x, taps = as_tensor(x), shape_of(window_shape)
    axes = axes_in(axis, x.ndim)
    last = list(range(x.ndim - len(axes), x.ndim))
    if len(taps) != len(axes):
        raise ValueError(f"a window of {list(taps)} needs as many axes, and has {len(axes)}")
    slid = windows(moveaxis(x, axes, last), taps)
    return transpose(slid, [*np.argsort([k for k in range(x.ndim) if k not in axes] + axes),
                            *range(x.ndim, slid.ndim)]).view_of(x)


def iota(shape: Sequence[Extent], axis: int) -> Tensor:
    """Each element's index along the axis, as i32. Earlier axes are left out, and later ones are 1."""
    extents = (shape[axis], *[1] * (len(shape) - 1 - axis_in(axis, len(shape))))
    if not has_elements(extents):
        return empty(extents, np.dtype(np.int32))
    return emit("iota", shape=extents, axis=0)


def _triangle(m: Operand, keeps: Callable[[Tensor], Tensor]) -> Tensor:
    m = as_tensor(m)
    shape = m.shape if m.ndim > 1 else m.shape * 2
    return where(keeps(iota(shape, -1) - iota(shape, -2)), m, converted(0, m.dtype))


@implements(np.tril)
def tril(m: Operand, k: Operand = 0) -> Tensor:
    return _triangle(m, lambda diagonal: diagonal <= k)


@implements(np.triu)
def triu(m: Operand, k: Operand = 0) -> Tensor:
    return _triangle(m, lambda diagonal: diagonal >= k)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None) -> Tensor:
    """Like NumPy's, and its ends may depend on free sizes."""
    start, stop = (0, start) if stop is None else (start, stop)
    exact = all(map(is_extent, (start, stop, step)))
    count = -((start - stop) // step) if exact else math.ceil((stop - start) / step)
    steps = iota([count if count > 0 else 0], 0).astype(np.int64 if exact else np.float64)
    steps = steps if exact and same(step, 1) else steps * step
    return (steps if exact and same(start, 0) else steps + start).astype(dtype or steps.dtype)


def full(shape: Extent | Iterable[Extent], fill_value: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """Like NumPy's, and its shape may depend on free sizes."""
    fill = converted(fill_value, joint_dtype(fill_value) if dtype is None else np.dtype(dtype))
    filled = broadcast_to(fill, shape).copy()
    filled.is_scalar = False
    return filled


def zeros(shape: Extent | Iterable[Extent], dtype: DTypeLike = float) -> Tensor:
    return full(shape, 0, dtype)


def ones(shape: Extent | Iterable[Extent], dtype: DTypeLike = float) -> Tensor:
    return full(shape, 1, dtype)


@implements(np.full_like)
def full_like(a: Tensor, fill_value: Operand, dtype: DTypeLike | None = None, *,
              shape: Shape | None = None) -> Tensor:
    return full(a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype)


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: Tensor, dtype: DTypeLike | None = None, *, shape: Shape | None = None) -> Tensor:
    return full_like(a, 0, dtype, shape=shape)


@implements(np.ones_like)
def ones_like(a: Tensor, dtype: DTypeLike | None = None, *, shape: Shape | None = None) -> Tensor:
    return full_like(a, 1, dtype, shape=shape)
