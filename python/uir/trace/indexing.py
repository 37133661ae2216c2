"""NumPy's indexing. An index from data is clamped, for the proof, and checked, so that a bad one raises."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import is_array
from ..errors import TraceError
from .elementwise import arithmetic, clip, where
from .graph import axis_in, current
from .shaping import block, broadcast_to, flip, iota, moveaxis, pad, ravel, reshape, windows
from .sizes import (Extent, Shape, Size, clamped, extent_of, is_extent, joint_shape, never_negative, product,
                    same)
from .tensor import Operand, Tensor, as_tensor, constant, converted, emit, empty, has_elements, implements

I32 = np.dtype(np.int32)


def inside(index: Tensor, length: Extent) -> Tensor:
    """The index as i32, clamped to an axis of this length."""
    low, high = index.value.interval
    if low < 0 or not never_negative(length - 1 - high):
        index = index.astype(np.int64) if index.dtype.itemsize < 4 else index
        index = clip(index, 0, converted(length - 1, index.dtype))
    return index.astype(I32)


def checked(index: Operand, length: Extent) -> Tensor:
    """An index that may count from the end, as one that is inside."""
    index = as_tensor(index)
    if index.dtype.kind not in "iu":
        raise IndexError(f"an index is an integer, and not {index.dtype}")
    if index.is_empty:
        return index.astype(I32)
    if (known := index.value.data) is not None:
        low, high = int(known.min()), int(known.max())
        if low < -length or high >= length:
            raise IndexError(f"index {high if high >= length else low} is outside an axis of {length}")
        if isinstance(length, int) or low >= 0:
            return inside(constant(known.astype(np.int64) % length if low < 0 else known, I32), length)
    else:
        low, high = index.value.interval
    if not never_negative(length + low) or not never_negative(length - 1 - high):
        is_bad = index >= length if low >= 0 else (index >= length) | (index < -length)
        message = f"an index is outside an axis of {length}, at {current().here()}"
        current().checks.append((is_bad.any().value, message))
    return inside(index if low >= 0 else where(index < 0, index.astype(np.int64) + length, index), length)


def gathered(x: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """With an index that is inside for each axis."""
    shape = joint_shape(*(index.shape for index in indices))
    return emit("gather", x, *indices) if has_elements(shape) else empty(shape, x.dtype)


def taken(x: Tensor, index: Tensor, axis: int) -> Tensor:
    """With an index that is inside."""
    shape = (*x.shape[:axis], *index.shape, *x.shape[axis + 1:])
    return emit("gather", x, index, axis=axis) if has_elements(shape) else empty(shape, x.dtype)


@implements(np.take)
def take(a: Operand, indices: Operand, axis: int | None = None) -> Tensor:
    a = ravel(a) if axis is None else as_tensor(a)
    axis = axis_in(axis or 0, a.ndim)
    return taken(a, checked(indices, a.shape[axis]), axis)


def places_along(index: Tensor, axis: int, shape: Shape) -> list[Tensor]:
    """The index on this axis, and each element's own place on the others."""
    return [index if k == axis else iota(shape, k) for k in range(len(shape))]


@implements(np.take_along_axis)
def take_along_axis(arr: Operand, indices: Operand, axis: int | None = -1) -> Tensor:
    arr, indices = ravel(arr) if axis is None else as_tensor(arr), as_tensor(indices)
    axis = axis_in(axis or 0, arr.ndim)
    if indices.ndim != arr.ndim:
        raise ValueError(f"the indices have rank {indices.ndim}, and the array {arr.ndim}")
    return gathered(arr, places_along(checked(indices, arr.shape[axis]), axis, arr.shape))


def scattered(x: Tensor, indices: Sequence[Tensor], values: Tensor, op: str | None = None) -> Tensor:
    """x with values put at indices that are inside, or folded in by an op. For one place, the last stays."""
    shape = joint_shape(values.shape, *(index.shape for index in indices))
    if not has_elements(shape):
        return x.copy()
    if op:
        return arithmetic(op, x, emit("scatter", *indices, values, shape=x.shape, op=op))
    count = product(shape)
    last = emit("scatter", *indices, reshape(iota([count], 0), shape), shape=x.shape, op="max")
    return where(last >= 0, gathered(ravel(broadcast_to(values, shape)), [inside(last, count)]), x)


def span_of(key: slice, length: Extent) -> tuple[Extent, Extent, int]:
    """The lowest index that the slice takes, how many it takes, and its step."""
    step = 1 if key.step is None else int(key.step)
    if step == 0:
        raise ValueError("a slice's step cannot be zero")

    def end(given: Any, default: Extent) -> Extent:
        if given is None:
            return default
        at = extent_of(given)
        if isinstance(at, int):  # no axis is this long, and formulas have only 64 bits
            at = max(-2**32, min(at, 2**32))
        return clamped(at + length if at < 0 else at, -(step < 0), length - (step < 0))

    if step > 0:
        start = end(key.start, 0)
        count = -((start - end(key.stop, length)) // step)
    else:
        highest = end(key.start, length - 1)
        count = -((end(key.stop, -1) - highest) // -step)
        start = highest + (count - 1) * step
    return (start, count, step) if count > 0 else (0, 0, 1)


def _parts_of(key: Any, rank: int) -> list[Any]:
    """With a tensor for each list, and the ellipsis spelt out after it."""
    parts = [each if each is None or each is ... or isinstance(each, slice) else _index(each)
             for each in (key if isinstance(key, tuple) else (key,))]
    rest = rank - sum(each is not None and each is not ... for each in parts)
    ellipses = [k for k, each in enumerate(parts) if each is ...]
    if rest < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for an array of rank {rank}")
    at = ellipses[0] + 1 if ellipses else len(parts)
    return parts[:at] + [slice(None)] * rest + parts[at:]


def _index(item: Any) -> Tensor | Extent:
    if is_extent(item) and not isinstance(item, (bool, np.bool_)):
        return extent_of(item)
    index = empty((0,), I32) if isinstance(item, list) and not item else as_tensor(item)
    if index.dtype == bool:
        raise TraceError(
            "a mask cannot pick elements, since the shape would depend on the data; use np.where")
    return index


def _spans(x: Tensor, parts: Sequence[Any]) -> list[tuple[Extent, Extent, int]]:
    spans: list[tuple[Extent, Extent, int]] = []
    for each, length in zip([each for each in parts if each is not None and each is not ...], x.shape):
        if isinstance(each, (int, Size)):
            if each < -length or each >= length:
                raise IndexError(f"index {each} is outside an axis of {length}")
            spans.append((each + length if each < 0 else each, 1, 1))
        else:
            spans.append(span_of(each if isinstance(each, slice) else slice(None), length))
    return spans


def _sliced(x: Tensor, spans: Sequence[tuple[Extent, Extent, int]]) -> Tensor:
    counts, steps = [count for _, count, _ in spans], [abs(step) for _, _, step in spans]
    if not has_elements(tuple(counts)):
        return empty(tuple(counts), x.dtype)
    reaches = [(count - 1) * step + 1 for count, step in zip(counts, steps)]
    x = block(x, [start for start, _, _ in spans], reaches)
    if strided := [axis for axis, step in enumerate(steps) if step > 1]:
        x = reshape(windows(x, [1] * (x.ndim - strided[0]), steps[strided[0]:]), counts)
    backwards = [axis for axis, (_, _, step) in enumerate(spans) if step < 0]
    return flip(x, backwards) if backwards else x


@implements(np.ndarray.__getitem__)
def item_of(x: Tensor, key: Any) -> Tensor:
    parts = _parts_of(key, x.ndim)
    sliced = _sliced(x, _spans(x, parts))
    extents = iter(sliced.shape)
    axes = [(each, 1 if each is None else next(extents)) for each in parts if each is not ...]
    kept = [(each, extent) for each, extent in axes if not isinstance(each, (int, Size))]
    result = reshape(sliced, [extent for _, extent in kept])
    chosen = [axis for axis, (each, _) in enumerate(kept) if isinstance(each, Tensor)]
    if not chosen:
        if not result.ndim and not any(each is ... for each in parts):
            return result.copy()
        view = result.view_of(x, key)
        view.is_scalar = False
        return view

    # The indices' axes stand where they did if the indices are side by side, and else first.
    indices = [checked(*kept[axis]) for axis in chosen]
    advanced = [k for k, each in enumerate(parts) if isinstance(each, (Tensor, int, Size))]
    place = chosen[0] if advanced[-1] - advanced[0] + 1 == len(advanced) else 0
    result = moveaxis(result, chosen, range(place, place + len(chosen)))
    if len(chosen) == 1:
        return taken(result, indices[0], place)
    joint, later = joint_shape(*(index.shape for index in indices)), result.shape[place + len(chosen):]
    shape = (*result.shape[:place], *joint, *later)
    return gathered(result, [*(iota(shape, k) for k in range(place)),
                             *(reshape(index, index.shape + (1,) * len(later)) for index in indices),
                             *(iota(shape, k) for k in range(place + len(joint), len(shape)))])


@implements(np.ndarray.__setitem__)
def with_item(x: Tensor, key: Any, values: Operand) -> Tensor:
    """x, after x[key] = values."""
    values = converted(values, x.dtype)
    if (isinstance(key, Tensor) or is_array(key)) and as_tensor(key).dtype == bool and not values.ndim:
        mask = as_tensor(key)
        if mask.shape != x.shape[:mask.ndim]:
            raise IndexError(f"a mask of shape {list(mask.shape)} does not fit an array of {list(x.shape)}")
        mask = reshape(mask, mask.shape + (1,) * (x.ndim - mask.ndim))
        return where(broadcast_to(mask, x.shape), values, x)
    parts = _parts_of(key, x.ndim)
    spans = _spans(x, parts)
    places = reshape(iota([x.size], 0), x.shape)[key]
    while values.ndim > places.ndim and same(values.shape[0], 1):
        values = values[0]
    values = broadcast_to(values, places.shape)
    is_block = not any(isinstance(each, Tensor) for each in parts) and all(step == 1 for _, _, step in spans)
    if not is_block or places.is_empty:
        return reshape(scattered(ravel(x), [places], values), x.shape)
    counts = [count for _, count, _ in spans]
    if all(map(same, counts, x.shape)):
        return reshape(values, counts)
    widths = [(start, length - start - count) for (start, count, _), length in zip(spans, x.shape)]
    return where(pad(broadcast_to(True, counts), widths), pad(reshape(values, counts), widths), x)


@implements(np.diagonal)
def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    square = moveaxis(a, [axis1, axis2], [-2, -1])[..., max(-offset, 0):, max(offset, 0):]
    count = square.shape[-1] if square.shape[-1] <= square.shape[-2] else square.shape[-2]
    shape = (*square.shape[:-2], count)
    return gathered(square, [*(iota(shape, k) for k in range(len(shape))), iota(shape, -1)]).view_of(square)
