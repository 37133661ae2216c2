"""Folds, running folds and ranks."""
import functools
from collections.abc import Callable, Sequence

import numpy as np

from ... import std
from ...trace import reductions
from ...trace.elementwise import absolute, log, sqrt, widened
from ...trace.graph import axes_in, axis_in
from ...trace.reductions import fold
from ...trace.shaping import flip, full, iota, part
from ...trace.tensor import Tensor
from ..known import extents, integers
from ..registry import Node, operator
from .shapes import flatten, padded

Fold = Callable[[Tensor, list[int], bool], Tensor]


def _log_sum_exp(x: Tensor, axes: list[int], keep: bool) -> Tensor:
    return log(fold("add", x, axes, keep)) if x.is_empty else std.logsumexp(x, axis=axes, keep=keep)


_FOLDS: dict[str, Fold] = {
    "Sum": functools.partial(fold, "add"), "Prod": functools.partial(fold, "mul"),
    "Max": functools.partial(fold, "max"), "Min": functools.partial(fold, "min"),
    "Mean": lambda x, axes, keep: reductions.mean(x, axes, keepdims=keep),
    "L1": lambda x, axes, keep: fold("add", absolute(x), axes, keep),
    "L2": lambda x, axes, keep: sqrt(fold("add", widened(x) ** 2, axes, keep)),
    "SumSquare": lambda x, axes, keep: fold("add", x * x, axes, keep),
    "LogSum": lambda x, axes, keep: log(fold("add", widened(x), axes, keep)),
    "LogSumExp": lambda x, axes, keep: _log_sum_exp(widened(x), axes, keep),
}


def _reduce(how: Fold, x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] = (), keepdims: int = 1,
            noop_with_empty_axes: int = 0) -> Tensor:
    listed = axes if given is None else integers(given)
    chosen = axes_in(listed if listed or noop_with_empty_axes else None, x.ndim)
    return how(x, chosen, bool(keepdims)).astype(x.dtype)


def _arg_extreme(find: Callable[..., Tensor], x: Tensor, *, axis: int = 0, keepdims: int = 1,
                 select_last_index: int = 0) -> Tensor:
    found = find(flip(x, axis) if select_last_index else x, axis, keepdims=bool(keepdims))
    return x.shape[axis] - 1 - found if select_last_index else found


def _running(op: str, x: Tensor, given: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    axis = axis_in(integers(given)[0], x.ndim)
    x = flip(x, axis) if reverse else x
    if exclusive:
        shift = [int(k == axis) for k in range(x.ndim)]
        x = part(padded(x, shift, [0] * x.ndim, value=int(op == "mul")), axis, 0, x.shape[axis])
    totals = reductions.running(op, x, axis)
    return flip(totals, axis) if reverse else totals


for _name, _how in _FOLDS.items():
    operator("Reduce" + _name)(functools.partial(_reduce, _how))
operator("ArgMax")(functools.partial(_arg_extreme, reductions.argmax))
operator("ArgMin")(functools.partial(_arg_extreme, reductions.argmin))
operator("CumSum")(functools.partial(_running, "add"))
operator("CumProd")(functools.partial(_running, "mul"))


@operator("TopK")
def top_k(x: Tensor, given: Tensor | None = None, *, k: int = 0, axis: int = -1, largest: int = 1,
          sorted: int = 1) -> list[Tensor]:
    count = k if given is None else extents(given)[0]
    if count > x.shape[axis]:
        raise ValueError(f"an axis of {x.shape[axis]} has no top {count}")
    if count == 0 or x.is_empty:
        none = part(x, axis, 0, count)
        return [none, full(none.shape, 0)]
    values, indices = std.topk(x, count, axis=axis, largest=bool(largest))
    return [values, indices.astype(np.int64)]


@operator("Hardmax")
def hardmax(x: Tensor, *, axis: int | None = None, node: Node) -> Tensor:
    if node.version < 13:
        rows = flatten(x, axis=1 if axis is None else axis)
        return hardmax(rows, node=Node(13, 1)).reshape(x.shape)
    axis = -1 if axis is None else axis
    return (iota(x.shape, axis) == reductions.argmax(x, axis, keepdims=True)).astype(x.dtype)
