"""The values that decide shapes, and constants.

No operator is written twice. Its function traces it, and whoever needs the value runs those lines: over
formulas if only free sizes go into it, and else as a kernel, whose result becomes a condition for using this
trace.
"""
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, is_float
from ..options import Options
from ..trace.finished import Trace
from ..trace.graph import Graph, Value, current
from ..trace.sizes import Extent, Size, Undecided, clamped, extent_of, product, value_at
from ..trace.tensor import Tensor, constant, emit

MOST_FOR_THE_ORACLE = 2_000_000  # elements in all; past that, compiling is quicker


@dataclass(frozen=True)
class Guard:
    """A trace is only for inputs from which this gives the same again."""
    inputs: list[str]
    compute: Callable[[Mapping[str, Array], Mapping[str, int]], Array]
    expected: Array


class ModelGraph(Graph):
    def __init__(self, arrays: Mapping[str, Array], met: Mapping[str, int], options: Options) -> None:
        """`arrays` has the inputs' values, if there are any, and `met` those of the sizes."""
        super().__init__()
        self.arrays, self.met, self.options = arrays, met, options
        self.inputs: dict[str, Tensor] = {}
        self.guards: list[Guard] = []
        self.values: dict[Value, Array] = {}


class NeedsValues(Exception):
    """Its argument is the names of inputs that decide a shape, and that have no values."""


def _graph() -> ModelGraph:
    graph = current()
    assert isinstance(graph, ModelGraph)
    return graph


def known(x: Tensor) -> Array:
    """The elements. A free size that they depend on must become fixed."""
    graph, value = _graph(), x.value
    if value.data is not None:
        return value.data
    if x.is_empty:
        return np.empty([int(extent) for extent in x.shape], x.dtype)
    sizes = value.sources & graph.free_sizes.keys()
    inputs = [name for name, each in graph.inputs.items() if each.value.sources & value.sources - sizes]
    for label in sorted(sizes) if not inputs else ():
        raise Undecided(graph.free_sizes[label].size or 0, "is")
    if missing := [name for name in inputs if name not in graph.arrays]:
        raise NeedsValues(missing)
    if value not in graph.values:
        compute = _computing(x, inputs)
        graph.values[value] = np.array(compute(graph.arrays, graph.met))
        if inputs:
            graph.guards.append(Guard(inputs, compute, graph.values[value]))
    return graph.values[value]


def _computing(x: Tensor, inputs: list[str]) -> Callable[[Mapping[str, Array], Mapping[str, int]], Array]:
    graph = _graph()
    if inputs and graph.inputs[inputs[0]].value is x.value:
        return lambda arrays, sizes: arrays[inputs[0]]
    work = sum(value_at(product(each.results[0].shape), graph.met) for each in graph.needed_by([x.value]))
    is_small = work <= MOST_FOR_THE_ORACLE or graph.options.get("backend") == "oracle"
    options: Options = {"backend": "oracle" if is_small else "c"}
    trace = Trace(graph, [graph.inputs[name] for name in inputs], [("known", x)], "a constant", options,
                  checks=False)
    return lambda arrays, sizes: trace.run([arrays[name] for name in inputs], sizes)[0]


def folded(x: Tensor, name: str = "", most_bytes: float = np.inf) -> Tensor:
    """A constant, if it depends on no input and no size."""
    value = x.value
    if value.sources or value.data is not None or x.is_empty or int(x.size) * x.dtype.itemsize > most_bytes:
        return x
    return Tensor(_graph().constant(known(x), name))


def extents(x: Tensor) -> list[Extent]:
    """The elements, in row-major order, as ints and formulas."""
    return [extent_of(each) for each in np.ravel(_formulas(x.value, {}))]


def integers(x: Tensor) -> list[int]:
    return [int(each) for each in extents(x)]


def from_extents(listed: list[Extent]) -> Tensor:
    """A vector of i64."""
    if all(isinstance(each, int) for each in listed):
        return constant(listed, np.int64)
    return emit("concat", *(emit("expand", each, shape=[1]) for each in listed), axis=0).astype(np.int64)


def _truncated(a: Extent, b: Extent) -> Extent:
    return 0 if b == 0 else a // b if (a >= 0) == (b > 0) else -(-a // b)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b, "neg": lambda a: -a,
    "div": _truncated, "mod": lambda a, b: a - _truncated(a, b) * b, "abs": lambda a: a if a >= 0 else -a,
    "min": lambda a, b: a if a <= b else b, "max": lambda a, b: a if a >= b else b, "clamp": clamped,
    "cmpeq": lambda a, b: a == b, "cmpne": lambda a, b: a != b, "cmplt": lambda a, b: a < b,
    "cmple": lambda a, b: a <= b, "where": lambda condition, a, b: a if condition else b,
}
_MOVEMENTS = ("reshape", "expand", "concat", "shrink", "gather", "flip", "permute")
_LOGIC: dict[str, Callable[..., Any]] = {
    "and": lambda a, b: a and b, "or": lambda a, b: a or b, "not": lambda a: not a}


def _formulas(value: Any, done: dict[Value, Array]) -> Array:
    """An array of Python objects."""
    if not isinstance(value, Value):
        return np.asarray(value).astype(object)
    if value not in done:
        found = value.size if value.size is not None else _over_formulas(value, done)
        done[value] = np.asarray(known(Tensor(value)) if found is None else found).astype(object)
    return done[value]


def _over_formulas(value: Value, done: dict[Value, Array]) -> Any:
    """None unless it is one of the few ops with which models compute shapes."""
    statement = value.statement
    if (not statement or not value.sources or not value.sources <= _graph().free_sizes.keys()
            or any(is_float(each.dtype) or any(isinstance(extent, Size) for extent in each.shape)
                   for each in (value, *statement.uses()))):
        return None
    if value.dtype != bool and (value.dtype.kind, value.dtype.itemsize) not in (("i", 4), ("i", 8)):
        return None
    op, attributes, shape = statement.op, statement.attributes, [int(extent) for extent in value.shape]
    rules = _ARITHMETIC | (_LOGIC if value.dtype == bool else {})
    if op not in (*rules, *_MOVEMENTS, "cast", "reduce"):
        return None
    operands = [_formulas(operand, done) for operand in statement.operands]
    x = operands[0]
    axes: Any = attributes.get("axes", attributes.get("axis"))
    match op:
        case "cast":
            return _each(bool if value.dtype == bool else lambda a: a + 0, [x])
        case "reshape":
            return x.reshape(shape)
        case "expand":
            return np.broadcast_to(x, shape)
        case "concat":
            return np.concatenate(operands, axes)
        case "shrink":
            starts = map(int, operands[1:])
            return x[tuple(slice(start, start + count) for start, count in zip(starts, shape))]
        case "gather":
            indices = tuple(index.astype(np.int64) for index in operands[1:])
            return x[indices] if axes is None else np.take(x, indices[0], axes)
        case "flip" | "permute":
            return np.flip(x, axes) if op == "flip" else np.transpose(x, axes)
        case "reduce":
            terms = np.moveaxis(x, axes, range(len(axes))).reshape(-1, *shape)
            return np.reshape(np.frompyfunc(rules[str(attributes["op"])], 2, 1).reduce(terms), shape)
    return _each(rules[op], operands)


def _each(rule: Callable[..., Any], operands: list[Array]) -> Any:
    return np.frompyfunc(rule, len(operands), 1)(*operands)
