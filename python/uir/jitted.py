"""@uir.jit: a Python function as a kernel."""
import functools
import inspect
import threading
import traceback
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack, overload

import numpy as np

from . import _core
from .arrays import adopted, is_array, type_of
from .errors import TraceError, UsageError
from .kernel import Kernel
from .options import Options, settled
from .trace.finished import Trace
from .trace.graph import Graph, Site, identifier, is_tracing, site_among
from .trace.sizes import Dim, Size
from .trace.tensor import Tensor, as_tensor
from .trees import LEAF, Tree, flattened

Free = Mapping[str, Mapping[int, Dim]]


def is_traced_argument(value: object) -> bool:
    return type(value) is float or is_array(value)


@dataclass(frozen=True)
class Traced:
    trace: Trace
    results: Tree


@dataclass(frozen=True)
class Leaf:
    argument: str
    name: str
    is_float: bool


class Jitted(_core.Dispatcher):
    """It is traced once for each set of dtypes, shapes, and arguments that are not arrays or floats."""

    def __init__(self, function: Callable[..., Any], free: Free, options: Options) -> None:
        super().__init__()
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.options = settled(options)
        self.signature = inspect.signature(function)
        self._free = free
        for name in free.keys() - self.signature.parameters.keys():
            raise UsageError(f"free= names {name}, which is not an argument of the function")
        self._lock = threading.RLock()
        self._traces: dict[Hashable, Traced] = {}
        self._plans: dict[Hashable, _core.Plan] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __repr__(self) -> str:
        return f"<uir.jit of {self.function!r}>"

    def trace(self, *args: object, **kwargs: object) -> Kernel:
        """The program for such arguments, with its `text`, `c()` and `cuda()`. It compiles nothing."""
        tree, leaves = self.flatten(args, kwargs)
        return self.traced(tree, self.adopt(tree, leaves))[0].trace.kernel

    def flatten(self, args: Sequence[object], kwargs: Mapping[str, object]) -> tuple[Tree, list[Any]]:
        leaves: list[Any] = []
        tree = flattened((tuple(args), dict(kwargs)), is_traced_argument, leaves)
        try:
            hash(tree)
        except TypeError as error:
            raise UsageError(f"an argument is neither an array nor hashable: {error}") from None
        return tree, leaves

    def adopt(self, tree: Tree, leaves: Sequence[Any]) -> list[Any]:
        arrays = [np.array(leaf) if type(leaf) is float else leaf for leaf in leaves]
        if all(map(_core.describe, arrays)):
            return arrays
        return [adopted(array, leaf.name) for array, leaf in zip(arrays, self.leaves(tree))]

    def leaves(self, tree: Tree) -> list[Leaf]:
        places = list(tree.paths())
        args, kwargs = tree.filled(iter([_Place(k) for k in range(len(places))]))
        found: dict[int, Leaf] = {}
        for argument, value in self.signature.bind(*args, **kwargs).arguments.items():
            own: list[_Place] = []
            paths = flattened(value, lambda each: isinstance(each, _Place), own).paths((argument,))
            for (path, _), place in zip(paths, own):
                found[place.number] = Leaf(argument, "_".join(map(str, path)), places[place.number][1].keys)
        return [found[k] for k in range(len(places))]

    def _call(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        if is_tracing():
            return self.function(*args, **kwargs)
        tree, leaves = self.flatten(args, kwargs)
        return self._dispatch(tree, self.adopt(tree, leaves))

    def _plan(self, form: Tree | tuple[str, ...], arrays: list[Any]) -> _core.Plan:
        if not isinstance(form, Tree):
            count = len(arrays) - len(form)
            form = flattened((tuple(arrays[:count]), dict(zip(form, arrays[count:]))), lambda _: True, [])
        traced, sizes = self.traced(form, arrays)
        results = traced.results
        arrange = None if results.kind is LEAF else lambda made: results.filled(iter(made))
        return traced.trace.plan(arrays, sizes, arrange)

    def traced(self, tree: Tree, arrays: Sequence[object]) -> tuple[Traced, dict[str, int]]:
        """The trace for these arguments, and the values of its free sizes."""
        leaves = self.leaves(tree)
        sizes: dict[Dim, int] = {}
        types = []
        for leaf, array in zip(leaves, arrays):
            dtype, shape = type_of(adopted(array, leaf.name))
            extents: list[int | Dim] = list(shape)
            for axis, dim in self._free.get(leaf.argument, {}).items():
                if not -len(shape) <= axis < len(shape):
                    raise UsageError(f"free= names axis {axis} of {leaf.name}, whose shape is {list(shape)}")
                extent = sizes.setdefault(dim, shape[axis])
                if extent != shape[axis]:
                    raise UsageError(
                        f"{leaf.name} makes {dim.name} {shape[axis]}, but it is {extent} elsewhere")
                if extent and not dim.min <= extent <= dim.max:
                    raise UsageError(
                        f"{leaf.name} makes {dim.name} {extent}, but it is from {dim.min} to {dim.max}")
                extents[axis] = dim if extent else 0
            types.append((dtype, tuple(extents)))
        named = {identifier(dim.name): extent for dim, extent in sizes.items()}
        if len(named) != len(sizes):
            raise UsageError("free= has two different Dims of one name")
        with self._lock:
            key = (tree, tuple(types))
            if key not in self._traces:
                self._traces[key] = self._trace(tree, leaves, types, sizes)
            return self._traces[key], named

    def _trace(self, tree: Tree, leaves: Sequence[Leaf], types: Sequence[tuple[Any, Sequence[int | Dim]]],
               sizes: Mapping[Dim, int]) -> Traced:
        name = getattr(self.function, "__name__", "function")
        with Graph().tracing() as graph:
            graph.site = Site("", 0, f"the arguments of {name}")
            free = {dim: graph.free_size(dim, extent) for dim, extent in sizes.items() if extent}
            inputs = []
            for leaf, (dtype, extents) in zip(leaves, types):
                shape = tuple(free[each] if isinstance(each, Dim) else each for each in extents)
                inputs.append(Tensor(graph.input(leaf.name, dtype, shape), leaf.is_float))
                inputs[-1].is_given = True
            args, kwargs = tree.filled(iter(inputs))
            graph.site = None
            results: list[Any] = []
            try:
                returned = flattened(self.function(*args, **kwargs),
                                     lambda each: isinstance(each, (Tensor, Size)) or is_array(each), results)
            except TraceError as error:
                frames = list(traceback.walk_tb(error.__traceback__))
                error.args = (f"{error}\n  at {site_among(reversed(frames))}",)
                raise
            graph.site = Site("", 0, "the results")
            outputs = [("_".join(map(str, path)), as_tensor(result))
                       for (path, _), result in zip(returned.paths(("result",)), results)]
            graph.freeze_changed()
            return Traced(Trace(graph, inputs, outputs, name, self.options), returned)


@dataclass(frozen=True)
class _Place:
    number: int


@overload
def jit(function: Callable[..., Any], *, free: Free = ..., **options: Unpack[Options]) -> Jitted: ...


@overload
def jit(*, free: Free = ..., **options: Unpack[Options]) -> Callable[[Callable[..., Any]], Jitted]: ...


def jit(function: Callable[..., Any] | None = None, *, free: Free = {}, **options: Unpack[Options]) -> Any:
    """Traces a function of arrays, and compiles it. `free={"x": {0: Dim("n", max=99)}}` frees an axis."""
    if function is None:
        return lambda given: Jitted(given, free, options)
    return Jitted(function, free, options)
