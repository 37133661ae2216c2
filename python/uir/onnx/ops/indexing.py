"""Gathers, scatters, and the operators whose shapes depend on their data."""
import numpy as np

from ...trace import reductions
from ...trace.elementwise import where
from ...trace.graph import axis_in
from ...trace.indexing import checked, gathered, inside, places_along, scattered, take, take_along_axis, taken
from ...trace.shaping import along, arange, concatenate, expand_dims, iota, moveaxis, ones, part, stack, zeros
from ...trace.tensor import Tensor, constant, emit
from ..known import extents, known
from ..registry import Node, operator, require

_REDUCTIONS = {"none": None, "add": "add", "mul": "mul", "max": "max", "min": "min"}


@operator("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return take(x, indices, axis)


def _element_places(x: Tensor, indices: Tensor, axis: int) -> list[Tensor]:
    axis = axis_in(axis, x.ndim)
    if any(k != axis and indices.shape[k] > x.shape[k] for k in range(x.ndim)):
        raise ValueError(f"the indices {list(indices.shape)} are larger than the data {list(x.shape)}")
    return places_along(checked(indices, x.shape[axis]), axis, indices.shape)


@operator("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return gathered(x, _element_places(x, indices, axis))


def _scatter(x: Tensor, places: list[Tensor], updates: Tensor, reduction: str) -> Tensor:
    require(reduction, "reduction", *_REDUCTIONS)
    if x.dtype == bool:
        return _scatter(x.astype(np.int32), places, updates.astype(np.int32), reduction).astype(bool)
    return scattered(x, places, updates, _REDUCTIONS[reduction])


@operator("ScatterElements", "Scatter")
def scatter_elements(x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0,
                     reduction: str = "none") -> Tensor:
    return _scatter(x, _element_places(x, indices, axis), updates, reduction)


def _tuple_places(x: Tensor, indices: Tensor, batch: int) -> list[Tensor]:
    """The last axis of the indices names an element of the axes after the batch's."""
    depth = int(indices.shape[-1])
    rest = x.shape[batch + depth:]
    shape = (*indices.shape[:-1], *rest)
    named = [checked(indices[..., k], x.shape[batch + k]).reshape(indices.shape[:-1] + (1,) * len(rest))
             for k in range(depth)]
    return [*(iota(shape, k) for k in range(batch)), *named, *(iota(shape, k) for k in range(-len(rest), 0))]


@operator("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    return gathered(x, _tuple_places(x, indices, batch_dims))


@operator("ScatterND")
def scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    return _scatter(x, _tuple_places(x, indices, 0), updates, reduction)


@operator("TensorScatter")
def tensor_scatter(past: Tensor, update: Tensor, starts: Tensor | None = None, *, axis: int = -2,
                   mode: str = "linear") -> Tensor:
    require(mode, "mode", "linear", "circular")
    axis = axis_in(axis, past.ndim)
    places = iota(update.shape, axis) + (0 if starts is None else along(starts, 0, past.ndim))
    places = places % past.shape[axis] if mode == "circular" else places
    return scattered(past, places_along(checked(places, past.shape[axis]), axis, update.shape), update)


@operator("OneHot")
def one_hot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1, node: Node) -> Tensor:
    [count], indices = extents(depth.astype(np.int64)), expand_dims(indices.astype(np.int64), axis)
    hot = where(indices < 0, indices + count, indices) if node.version >= 11 else indices
    return where(hot == along(arange(count), axis, indices.ndim), values[1], values[0])


@operator("ReverseSequence")
def reverse_sequence(x: Tensor, lengths: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    times, ends = iota(x.shape, time_axis), along(lengths, batch_axis, x.ndim)
    places = where(times < ends, ends - 1 - times, times)
    return take_along_axis(x, places.reshape((1,) * (x.ndim - places.ndim) + places.shape), time_axis)


def places_of(mask: Tensor) -> Tensor:
    """Where a vector is true. Only their number becomes a condition of the trace."""
    count = int(known(reductions.sum(mask)))
    if not count:
        return zeros(0, np.int32)
    ranks = inside(reductions.cumsum(mask, 0, np.int32) - 1, count)
    places = emit("scatter", ranks, where(mask, iota(mask.shape, 0), 0), shape=[count], op="max")
    return inside(places, mask.shape[0])


def unravelled(places: Tensor, like: Tensor) -> list[Tensor]:
    indices = []
    for extent in reversed(like.shape):
        indices.append(places % extent)
        places = places // extent
    return [index.astype(np.int64) for index in reversed(indices)]


@operator("NonZero")
def non_zero(x: Tensor) -> Tensor:
    places = places_of(x.astype(bool).ravel())
    return stack(unravelled(places, x)) if x.ndim else zeros((0, places.shape[0]), np.int64)


@operator("Compress")
def compress(x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    x, axis = x.ravel() if axis is None else x, axis or 0
    return take(x, places_of(condition[:x.shape[axis]]), axis)


@operator("Unique")
def unique(x: Tensor, *, axis: int | None = None, sorted: int = 1) -> list[Tensor]:
    x = x.ravel() if axis is None else x
    axis = axis_in(axis or 0, x.ndim)
    count = x.shape[axis]
    if count == 0:
        return [x, *[zeros(0, np.int64)] * 3]
    rows, order = moveaxis(x, axis, 0).reshape(count, -1), iota([count], 0)
    for column in reversed(range(int(rows.shape[1]))):
        order = taken(order, inside(reductions.argsort(taken(rows[:, column], order, 0)), count), 0)
    ordered = taken(rows, order, 0)
    is_new = concatenate([ones(1, bool), (ordered[1:] != part(ordered, 0, 0, count - 1)).any(1)])
    starts = places_of(is_new)
    firsts, counts = taken(order, starts, 0), reductions.diff(concatenate([starts, constant([0]) + count]))
    inverse = scattered(zeros(count, np.int64), [order], reductions.cumsum(is_new) - 1)
    if not sorted:
        by_first = inside(reductions.argsort(firsts), starts.shape[0])
        firsts, counts = taken(firsts, by_first, 0), taken(counts, by_first, 0)
        inverse = taken(reductions.argsort(by_first), inside(inverse, starts.shape[0]), 0)
    return [taken(x, firsts, axis), firsts.astype(np.int64), inverse, counts.astype(np.int64)]
