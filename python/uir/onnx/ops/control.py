"""Branches and loops, which are decided and unrolled, and the sequences that they pass about."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...trace.graph import axis_in
from ...trace.shaping import concatenate, flip, moveaxis, squeeze, stack
from ...trace.tensor import Tensor, constant
from ..known import extents, integers
from ..registry import Node, Subgraph, Unsupported, operator
from .shapes import pieces

MOST_STEPS = 10_000

operator("Identity", "OptionalGetElement")(lambda x: [x])
operator("OptionalHasElement")(lambda x=None: constant(x is not None))
operator("SequenceConstruct")(lambda *tensors: [list(tensors)])
operator("SequenceLength")(lambda sequence: constant(len(sequence), np.int64))
operator("SequenceAt")(lambda sequence, position: sequence[integers(position)[0]])


@operator("If")
def branch(condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> list[Any]:
    return (then_branch if integers(condition)[0] else else_branch)([])


def _stacked(steps: Sequence[Sequence[Tensor]], count: int) -> list[Tensor]:
    if count and not steps:
        raise Unsupported("no steps, and yet outputs from each")
    return [stack(column) for column in zip(*steps)]


@operator("Loop")
def loop(most: Tensor | None, condition: Tensor | None, *start: Any, body: Subgraph, node: Node) -> list[Any]:
    count = None if most is None else integers(most)[0]
    going, state = constant(True) if condition is None else condition, list(start)
    steps: list[list[Tensor]] = []
    while (count is None or len(steps) < count) and (condition is None or integers(going)[0]):
        if len(steps) == MOST_STEPS:
            raise Unsupported(f"more than {MOST_STEPS} steps")
        going, *results = body([constant(len(steps), np.int64), going, *state])
        state = results[:len(start)]
        steps.append(results[len(start):])
    return state + _stacked(steps, node.outputs - len(start))


@operator("Scan")
def scan(*inputs: Tensor, body: Subgraph, num_scan_inputs: int, scan_input_axes: Sequence[int] = (),
         scan_input_directions: Sequence[int] = (), scan_output_axes: Sequence[int] = (),
         scan_output_directions: Sequence[int] = (), node: Node) -> list[Tensor]:
    if node.version < 9:
        raise Unsupported("a batch axis, as in opset 8")

    def entry(listed: Sequence[int], k: int) -> int:
        return listed[k] if listed else 0

    def turned(x: Tensor, backwards: int) -> Tensor:
        return flip(x, 0) if backwards else x

    state = list(inputs[:-num_scan_inputs])
    series = [turned(moveaxis(x, entry(scan_input_axes, k), 0), entry(scan_input_directions, k))
              for k, x in enumerate(inputs[-num_scan_inputs:])]
    steps = []
    for rows in zip(*series, strict=True):
        results = body([*state, *rows])
        state = results[:len(state)]
        steps.append(results[len(state):])
    return state + [moveaxis(turned(y, entry(scan_output_directions, k)), 0, entry(scan_output_axes, k))
                    for k, y in enumerate(_stacked(steps, node.outputs - len(state)))]


@operator("SequenceEmpty")
def empty_sequence(*, dtype: int = 1) -> list[list[Tensor]]:
    return [[]]


@operator("SequenceInsert")
def inserted(sequence: list[Tensor], x: Tensor, position: Tensor | None = None) -> list[list[Tensor]]:
    at = len(sequence) if position is None else integers(position)[0]
    return [[*sequence[:at], x, *sequence[at:]]]


@operator("SequenceErase")
def erased(sequence: list[Tensor], position: Tensor | None = None) -> list[list[Tensor]]:
    rest = list(sequence)
    del rest[-1 if position is None else integers(position)[0]]
    return [rest]


@operator("ConcatFromSequence")
def joined(sequence: list[Tensor], *, axis: int, new_axis: int = 0) -> Tensor:
    return (stack if new_axis else concatenate)(sequence, axis)


@operator("SplitToSequence")
def parted(x: Tensor, split: Tensor | None = None, *, axis: int = 0, keepdims: int = 1) -> list[list[Tensor]]:
    axis = axis_in(axis, x.ndim)
    if split is not None and split.ndim:
        return [pieces(x, axis, extents(split))]
    step, length = 1 if split is None else integers(split)[0], int(x.shape[axis])
    parts = pieces(x, axis, [min(step, length - start) for start in range(0, length, step)])
    return [parts if keepdims or split is not None else [squeeze(each, axis) for each in parts]]
