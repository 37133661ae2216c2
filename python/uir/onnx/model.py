"""A model that is called on arrays."""
import os
import threading
from collections import deque
from collections.abc import Collection, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import onnx

from .. import _core
from ..arrays import Array, DType, adopted, as_numpy, dtype_name, type_of
from ..errors import Rejected, UsageError
from ..kernel import Kernel
from ..options import Options, settled
from ..trace.finished import Trace
from ..trace.graph import Names, Site, identifier
from ..trace.sizes import Undecided, value_at
from ..trace.tensor import Tensor
from .census import lacking
from .files import dtype_for, read_model, require_text_names
from .functions import opsets_of
from .known import Guard, ModelGraph
from .ranges import Assumptions
from .registry import Unsupported
from .translate import Misfit, Translator, weights_of

MOST_VARIANTS = 256
Dimensions = Mapping[str, Sequence[int | str]]  # of each input: a number where the model has one, or a name


class Variant(_core.Dispatcher):
    """One trace, with the inputs that it holds for."""

    def __init__(self, trace: Trace, graph: ModelGraph, dimensions: Dimensions, assumed: Assumptions,
                 outputs: Sequence[str], packs: bool) -> None:
        super().__init__()
        self._kernel = trace.kernel.with_frozen(trace.kernel.weights) if packs else trace.kernel
        self.trace, self.guards, self.assumed, self._outputs = trace, graph.guards, assumed, outputs
        self._shapes = {name: tensor.shape for name, tensor in graph.inputs.items()}
        self._sources = {
            each: (k, axis) for k, name in enumerate(self._shapes)
            for axis, each in enumerate(dimensions[name]) if isinstance(each, str) and assumed.is_free(each)}
        self._plans: dict[Hashable, _core.Plan] = {}

    def _sizes(self, shapes: Sequence[Sequence[int]]) -> dict[str, int]:
        return {name: shapes[k][axis] for name, (k, axis) in self._sources.items()}

    def takes(self, arrays: Mapping[str, Any]) -> bool:
        shapes = [type_of(array)[1] for array in arrays.values()]
        ranks = [len(own) for own in self._shapes.values()]
        if list(arrays) != list(self._shapes) or list(map(len, shapes)) != ranks:
            return False
        sizes, ranges = self._sizes(shapes), self.assumed.ranges
        if not all(ranges[name][0] <= value <= ranges[name][1] for name, value in sizes.items()):
            return False
        wanted = [tuple(value_at(extent, sizes) for extent in own) for own in self._shapes.values()]
        return shapes == wanted and all(_holds(guard, arrays, sizes) for guard in self.guards)

    def _plan(self, form: Hashable, arrays: list[Any]) -> _core.Plan:
        outputs = self._outputs
        return self.trace.plan(arrays, self._sizes([type_of(array)[1] for array in arrays]),
                               lambda results: dict(zip(outputs, results)), self._kernel)


def _holds(guard: Guard, arrays: Mapping[str, Any], sizes: Mapping[str, int]) -> bool:
    found = guard.compute({name: as_numpy(arrays[name]) for name in guard.inputs}, sizes)
    return found.shape == guard.expected.shape and found.tobytes() == guard.expected.tobytes()


class Model:
    """Call it with its inputs, by position or by name. It gives a dict, by the outputs' names."""

    def __init__(self, proto: onnx.ModelProto, path: Path | None, fixed: Collection[str],
                 limits: Mapping[str, int], options: Options) -> None:
        self.options = settled(options)
        require_text_names(proto)
        self.name = path.name if path else proto.graph.name
        self._proto, self._path = _upgraded(proto), path
        if found := lacking(self._proto):
            raise Unsupported(f"uir does not support {', '.join(map(_shown, found))}")
        self._weights = weights_of(self._proto.graph, path)
        self._declared = {value.name: value.type.tensor_type for value in proto.graph.input}
        self.inputs = [name for name in self._declared if name not in self._weights]
        self.outputs = [value.name for value in proto.graph.output]
        self._pool, self._dimension_names = Names(), dict[Hashable, str]()
        self._fixed = {self.size_named(name) for name in fixed}
        self._limits = {self.size_named(name): most for name, most in limits.items()}
        self._variants = deque[Variant](maxlen=MOST_VARIANTS)
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<uir.onnx.Model {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __call__(self, /, *args: object, **kwargs: object) -> dict[str, Any]:
        arrays = self._bind(args, kwargs)
        results: dict[str, Any] = self._variant(arrays)._dispatch((), list(arrays.values()))
        return results

    def trace(self, /, *args: object, **kwargs: object) -> Kernel:
        """The program for such inputs, with its `text`, `weights`, `c()` and `cuda()`."""
        return self._variant(self._bind(args, kwargs)).trace.kernel

    def dtype_of(self, name: str) -> DType:
        return dtype_for(self._declared[name].elem_type)

    def dimensions_of(self, name: str, rank: int | None = None) -> list[int | str]:
        """A number for each axis of an input, or the name of its size. `rank` is for one that states none."""
        if not self._declared[name].HasField("shape"):
            if rank is None:
                raise UsageError(f"the model gives no rank for the input {name!r}")
            return [self._size_for((name, axis), f"{name}_{axis}") for axis in range(rank)]
        return [each.dim_value if each.HasField("dim_value") and each.dim_value >= 0
                else self._size_for(each.dim_param or (name, axis), each.dim_param or f"{name}_{axis}")
                for axis, each in enumerate(self._declared[name].shape.dim)]

    def _size_for(self, key: Hashable, wish: str) -> str:
        if key not in self._dimension_names:
            self._dimension_names[key] = self._pool.take(identifier(wish))
        return self._dimension_names[key]

    def size_named(self, name: str) -> str:
        """From the model's name for a dimension, or from ours."""
        dimensions = [each for own in self._declared for each in self.dimensions_of(own, 0)]
        sizes = {each for each in dimensions if isinstance(each, str)}
        if (size := self._dimension_names.get(name, name)) not in sizes:
            raise UsageError(
                f"the model has no dimension {name!r}; it has {', '.join(sorted(sizes)) or 'none'}")
        return size

    def _bind(self, args: Sequence[object], kwargs: Mapping[str, object]) -> dict[str, Any]:
        given = dict(zip(self.inputs, args))
        repeated, unknown = given.keys() & kwargs.keys(), kwargs.keys() - self._declared.keys()
        if len(args) > len(self.inputs) or repeated or unknown:
            raise UsageError(
                f"{self!r} cannot take {len(args)} inputs by position and {list(kwargs)} by name")
        given.update(kwargs)
        if missing := [name for name in self.inputs if name not in given]:
            raise UsageError(f"the model needs the input {', '.join(map(repr, missing))}")
        return {name: self.adopt(name, given[name]) for name in self._declared if name in given}

    def adopt(self, name: str, value: object) -> Any:
        """The value as an array, which must have the input's dtype and shape."""
        array = adopted(value, repr(name), self.dtype_of(name))
        dtype, shape = type_of(array)
        wanted = self.dimensions_of(name, len(shape))
        fits = all(isinstance(own, str) or own == extent for own, extent in zip(wanted, shape))
        if dtype != self.dtype_of(name) or len(shape) != len(wanted) or not fits:
            declared = f"{dtype_name(self.dtype_of(name))}[{', '.join(map(str, wanted))}]"
            raise UsageError(
                f"the input {name!r} is {declared}, but its array is {dtype_name(dtype)}{list(shape)}")
        return array

    def _variant(self, arrays: Mapping[str, Any]) -> Variant:
        for variant in tuple(self._variants):
            if variant.takes(arrays):
                return variant
        with self._lock:
            met: dict[str, int] = {}
            dimensions = {name: self.dimensions_of(name, len(type_of(array)[1]))
                          for name, array in arrays.items()}
            for name, own in dimensions.items():
                for axis, extent in enumerate(type_of(arrays[name])[1]):
                    size = own[axis]
                    if isinstance(size, str) and met.setdefault(size, extent) != extent:
                        # Exporters reuse names.
                        size = own[axis] = self._size_for((name, axis), f"{name}_{axis}")
                        met[size] = extent
            variant = self.traced(dimensions, Assumptions(met, self._fixed, self._limits),
                                  {name: as_numpy(array) for name, array in arrays.items()}, {})
            self._variants.appendleft(variant)
            return variant

    def traced(self, dimensions: Dimensions, assumed: Assumptions, arrays: Mapping[str, Array],
               constants: Mapping[str, Array]) -> Variant:
        """Tries until the assumptions are narrow enough. `constants` take the place of some inputs."""
        while True:
            try:
                with ModelGraph(arrays, assumed.met, self.options).tracing() as graph:
                    assert isinstance(graph, ModelGraph)
                    return self._attempt(graph, dimensions, assumed, constants)
            except Undecided as question:
                assumed.settle(question)
            except Misfit as misfit:
                # A size that is 1 here may be meant to broadcast.
                ones = [name for name in misfit.sizes if assumed.met[name] == 1]
                if not ((misfit.is_too_large and assumed.halve(misfit.sizes)) or assumed.fix(ones)
                        or assumed.fix(misfit.sizes)):
                    raise UsageError(str(misfit)) from misfit.__cause__

    def _attempt(self, graph: ModelGraph, dimensions: Dimensions, assumed: Assumptions,
                 constants: Mapping[str, Array]) -> Variant:
        graph.site = Site("", 0, f"The inputs of {self.name}")
        extents = assumed.declare(graph)
        for name, own in dimensions.items():
            shape = tuple(extents[each] if isinstance(each, str) else each for each in own)
            try:
                graph.inputs[name] = Tensor(graph.input(name, self.dtype_of(name), shape))
            except Rejected as error:
                raise Misfit(graph.site, error, set(graph.free_sizes)) from error
        results = Translator(self._proto, self._path, {**self._weights, **constants}, graph).outputs()
        graph.site, graph.stem = Site("", 0, "The outputs"), ""
        try:
            trace = Trace(graph, list(graph.inputs.values()), list(zip(self.outputs, results)), self.name,
                          self.options)
        except Rejected as error:
            raise Misfit(graph.site, error, set(graph.free_sizes)) from error
        # Each variant that packs the weights holds a copy of them.
        return Variant(trace, graph, dimensions, assumed, self.outputs, packs=not self._variants)


def _shown(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def _upgraded(proto: onnx.ModelProto) -> onnx.ModelProto:
    """Before opset 7, ONNX broadcast in a way of its own. What stays so is refused by its attributes."""
    has_slope = any(node.op_type == "PRelu" for node in proto.graph.node)  # the converter would misplace it
    if opsets_of(proto.opset_import).get("", 7) >= 7 or has_slope:
        return proto
    try:
        return onnx.version_converter.convert_version(proto, 7)
    except (RuntimeError, ValueError, IndexError, onnx.version_converter.ConvertError,
            onnx.shape_inference.InferenceError):
        return proto


def load(model: str | os.PathLike[str] | onnx.ModelProto, *, fixed: Collection[str] = (),
         limits: Mapping[str, int] = {}, **options: Unpack[Options]) -> Model:
    """The dimensions in `fixed` are compiled for each value met. `limits` lowers the maxima of others."""
    if isinstance(model, onnx.ModelProto):
        return Model(model, None, fixed, limits, options)
    path = Path(model).absolute()
    return Model(read_model(path), path, fixed, limits, options)
