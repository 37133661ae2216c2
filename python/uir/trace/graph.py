"""The lines of a program that is being traced. The compiler, which has all shape rules, types each."""
import contextlib
import linecache
import os
import re
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import Any

import numpy as np

from .. import _core
from ..arrays import BFLOAT16, DTYPES, Array, DType, dtype_name
from ..errors import Rejected, TraceError
from .sizes import Dim, Extent, Shape, Size, same, wrapped

_LIBRARIES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, os.path.dirname(np.__file__) + os.sep)
_current: ContextVar["Graph | None"] = ContextVar("graph", default=None)


@dataclass(frozen=True)
class Site:
    """What a line was traced from: a line of Python, or a node of a model."""
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        said = f"{os.path.basename(self.file)}:{self.line}: {self.text}" if self.line else self.text
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in said[:300])


@dataclass(eq=False, repr=False)
class Value:
    """A name of the program. An array with no elements has no statement, since the language has none."""
    graph: "Graph"
    dtype: DType
    shape: Shape
    name: str = ""                           # the one that it is to have; repeats get numbers at the end
    label: str = ""                          # the one that the compiler knows it by meanwhile
    statement: "Statement | None" = None
    interval: tuple[int, int] = (0, 0)
    sources: frozenset[str] = frozenset()    # the inputs and the free sizes that it depends on
    data: Array | None = None                # of a constant
    size: Size | None = None                 # if it is a formula


@dataclass(eq=False, repr=False)
class Statement:
    op: str
    operands: Sequence[object]
    attributes: Mapping[str, object]
    site: Site
    results: list[Value] = field(default_factory=list)

    def uses(self) -> Iterator[Value]:
        for item in (*self.operands, *self.attributes.values()):
            listed = item if isinstance(item, list) else [item]
            yield from (each for each in listed if isinstance(each, Value))

    def text(self, name: Callable[[Value], str]) -> str:
        def spelt(item: Any) -> str:
            if isinstance(item, Value):
                return "%" + name(item)
            if isinstance(item, (list, np.ndarray)) and np.ndim(item):
                return "[" + ", ".join(map(spelt, item)) + "]"
            return _word(item[()] if isinstance(item, np.ndarray) else item)

        words = [*map(spelt, self.results), "=", self.op, *map(spelt, self.operands)]
        return " ".join(words + [f"{key}={spelt(item)}" for key, item in self.attributes.items()])


def _word(item: Any) -> str:
    if isinstance(item, (np.dtype, type)):
        return dtype_name(item)
    if isinstance(item, np.generic) and item.dtype == BFLOAT16:
        item = float(item.item())
    text = str(item).lower() if isinstance(item, (bool, np.bool_)) else str(item)
    if not re.fullmatch(r"[-+.\w]+", text, re.ASCII):
        raise TraceError(f"{item!r} is neither a number nor a word")
    return text


def identifier(name: str) -> str:
    """The name, in the letters that the language allows. `uirc run` would take a bare number for a slot."""
    word = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[-200:]
    return word if word and not word.isdecimal() else "v" + word


class Names:
    """Gives each wish a name of its own."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats = Counter[str]()

    def take(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._repeats[wish] += 1
            name = f"{wish}_{self._repeats[wish] + 1}"
        self._taken.add(name)
        return name


class Graph:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.free_sizes: dict[str, Value] = {}
        self.weights: dict[Value, Array] = {}      # by param
        self.checks: list[tuple[Value, str]] = []  # a bool that is true for a bad index, and what to say then
        self.site: Site | None = None              # if the lines come from no Python code
        self.stem = ""                             # of the names of new lines
        self._draft = _core.Draft()
        self._labels = Names()
        self._formulas: dict[str, Value] = {}
        self._captured: dict[int, tuple[object, Array, Value]] = {}

    @contextlib.contextmanager
    def tracing(self) -> Iterator["Graph"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def here(self) -> Site:
        return self.site or site_among(traceback.walk_stack(sys._getframe()))

    def add(self, op: str, /, *operands: object, name: str = "", **attributes: object) -> Value:
        return self.add_several(1, op, operands, attributes, name)[0]

    def add_several(self, count: int, op: str, operands: Sequence[object], attributes: Mapping[str, object],
                    name: str = "") -> list[Value]:
        statement = Statement(op, [self._item(item) for item in operands],
                              {key: self._item(item) for key, item in attributes.items()}, self.here())
        name = identifier(name or f"{self.stem}_{op.split()[-1]}")
        sources = frozenset[str]().union(*(used.sources for used in statement.uses()))
        statement.results = [Value(self, DTYPES["bool"], (), name, self._labels.take(name), statement,
                                   sources=sources) for _ in range(count)]
        self.statements.append(statement)
        try:
            self._draft.add(statement.text(lambda value: value.label))
        except Rejected as error:
            raise blamed(error, [each.site for each in self.statements]) from None
        for value in statement.results:
            dtype, extents, *interval = self._draft.type_of(value.label)
            value.dtype, value.shape = DTYPES[dtype], tuple(map(wrapped, extents))
            value.interval = (interval[0], interval[1])
        return statement.results

    def _item(self, item: object) -> object:
        if isinstance(item, (list, tuple)):
            return [self._item(each) for each in item]
        if isinstance(item, Value) and item.graph is not self:
            raise TraceError("this traced array belongs to another trace; pass it as an argument")
        if isinstance(item, Value) and not item.statement:
            raise TraceError(
                f"this array of shape {list(item.shape)} has no elements, and here it needs some")
        return self.formula(item) if isinstance(item, Size) else item

    def free_size(self, dim: Dim, typical: int) -> Size:
        limits = {"min": dim.min} if dim.min != 1 else {}
        value = self.add("size", dim.typical or typical, name=dim.name, **limits, max=dim.max)
        value.size, value.sources = Size(self._draft.last_size()), frozenset([value.label])
        self.free_sizes[value.label] = self._formulas[value.label] = value
        return value.size

    def formula(self, size: Size) -> Value:
        """The lines that compute it."""
        if repr(size) not in self._formulas:
            constant, terms = size.formula.parts()
            total: Value | int = 0
            for scale, factors in sorted(terms, key=lambda term: term[0] < 0):
                term = self._combined("mul", [*map(self._factor, factors), *[abs(scale)][:abs(scale) != 1]])
                op = "add" if scale > 0 else "sub"
                total = term if total == 0 and op == "add" else self._combined(op, [total, term])
            if constant:
                total = self._combined("add" if constant > 0 else "sub", [total, abs(constant)])
            assert isinstance(total, Value)
            in_words = re.sub(r"[-+*/]", lambda sign: _SIGNS[sign[0]], repr(size))
            total.size, total.name = size, identifier(in_words)
            self._formulas[repr(size)] = total
        return self._formulas[repr(size)]

    def number(self, extent: Extent) -> Value:
        """As data, it may be too large for the i32 of a shape. It is then computed in i64."""
        if isinstance(extent, int):
            return self.constant(np.array(extent, np.int64))
        if extent.fits_i32():
            return self.formula(extent)

        def wide(factor: Any) -> Value:
            if isinstance(factor, _core.Formula | int):
                return self.add("cast", self.number(wrapped(factor)), dtype=np.int64)
            if isinstance(factor, str):
                return self.add("cast", self.free_sizes[factor], dtype=np.int64)
            return self.add(factor[0], wide(factor[1]), wide(factor[2]))

        constant, terms = extent.formula.parts()
        products = [self._combined("mul", [*map(wide, factors), scale]) for scale, factors in terms]
        return self.add("add", self._combined("add", products), constant)

    def _factor(self, factor: str | tuple[str, "_core.Formula | int", "_core.Formula | int"]) -> object:
        if isinstance(factor, str):
            return self.free_sizes[factor]
        return self._combined(factor[0], [wrapped(factor[1]), wrapped(factor[2])])

    def _combined(self, op: str, operands: Sequence[Any]) -> Any:
        total = operands[0]
        for operand in operands[1:]:
            total = self.add(op, total, operand, name="size")
        return total

    def param(self, name: str, dtype: DType, shape: Shape) -> Value:
        return self.add("param", name=name, slot=0, dtype=dtype, shape=shape)  # slots are settled at the end

    def input(self, name: str, dtype: DType, shape: Shape) -> Value:
        if any(same(extent, 0) for extent in shape):
            return Value(self, dtype, shape)
        param = self.param(name, dtype, shape)
        param.sources |= {"%" + param.label}
        return self.add("load", param, name=f"{name}_in")

    def constant(self, array: Array, name: str = "", is_weight: bool = False) -> Value:
        """A param, or for a number or a short list of integers a const, whose interval the proofs can use."""
        name = name or f"{self.stem}_constant"
        if array.size == 0:
            value = Value(self, array.dtype, array.shape)
        elif not is_weight and (array.size == 1 or (array.dtype.kind in "biu" and array.size <= 16)):
            value = self.add("const", array, name=name, dtype=array.dtype)
        else:
            param = self.param(name, array.dtype, array.shape)
            self.weights[param] = np.require(array, requirements="A")
            value = self.add("load", param, name=f"{name}_in")
        value.data = array
        return value

    def captured(self, owner: object, array: Array) -> Value:
        """An array that a traced function uses but was not given. The kernel reads it where it lies."""
        _, snapshot, value = self._captured.get(id(owner), (None, None, None))
        if value is None or snapshot is None or snapshot.tobytes() != array.tobytes():
            self.freeze_changed()
            value = self.constant(array, "captured", is_weight=True)
            value.data = None
            self._captured[id(owner)] = (owner, array.copy(), value)
        return value

    def freeze_changed(self) -> None:
        """Where the function has changed an array since it used it, the kernel gets what it held then."""
        for _, snapshot, value in self._captured.values():
            for param in value.statement.uses() if value.statement else ():
                if self.weights[param].tobytes() != snapshot.tobytes():
                    self.weights[param] = snapshot

    def needed_by(self, roots: Iterable[Value]) -> list[Statement]:
        needed: set[Statement] = set()
        pending = list(roots)
        while pending:
            statement = pending.pop().statement
            if statement and statement not in needed:
                needed.add(statement)
                pending.extend(statement.uses())
        return [statement for statement in self.statements if statement in needed]


_SIGNS = {"+": " plus ", "-": " minus ", "*": " times ", "/": " over "}


def site_among(frames: Iterable[tuple[FrameType, int]]) -> Site:
    """The first line that is not uir's or NumPy's."""
    for frame, line in frames:
        if not (file := frame.f_code.co_filename).startswith(_LIBRARIES):
            return Site(file, line, linecache.getline(file, line).strip())
    return Site("", 0, "the function")


def is_tracing() -> bool:
    return _current.get() is not None


def current() -> Graph:
    graph = _current.get()
    if graph is None:
        raise TraceError("this works only inside a function that uir.jit is tracing")
    return graph


def blamed(error: Rejected, sites: Sequence[Site | None]) -> Rejected:
    """The error, with the site of each line of the program in the place of that line."""
    def place(line: int) -> Site:
        return (sites[line - 1] if 0 < line <= len(sites) else None) or Site("", 0, "the program")

    def reworded(text: str) -> str:
        return re.sub(r"\bline (\d+)\b", lambda found: str(place(int(found[1]))).split(": ")[0], text)

    diagnostics = []
    for found in (each for each in error.diagnostics if each.severity == "error"):
        site, message, notes = place(found.line), reworded(found.message), tuple(map(reworded, found.notes))
        text = "\n  = ".join([f"error[{found.code}]: {message}\n  at {site}", *notes])
        diagnostics.append(
            replace(found, message=message, file=site.file, line=site.line, column=1, notes=notes, text=text))
    return Rejected("\n".join(found.text for found in diagnostics), diagnostics)


def axis_in(axis: Extent, rank: int) -> int:
    """Counted from the front."""
    return int(np.lib.array_utils.normalize_axis_index(int(axis), rank))


def axes_in(axes: Extent | Iterable[Extent] | None, rank: int) -> list[int]:
    """None stands for all."""
    if axes is None:
        return list(range(rank))
    listed = [int(axis) for axis in axes] if isinstance(axes, Iterable) else [int(axes)]
    return list(np.lib.array_utils.normalize_axis_tuple(listed, rank))
