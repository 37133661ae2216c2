"""A verified program that is called on arrays."""
import functools
import operator
import os
import threading
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np

from . import _core
from .arrays import DTYPES, Array, DType, adopted, as_numpy, converter_like, dtype_name, is_jax, type_of
from .device import DeviceArray, is_on_gpu, stream_for
from .display import Picture, highlighted
from .drawing import drawn
from .errors import Diagnostic, ProgramWarning, Rejected, UsageError
from .options import Options, for_core, settled
from .sparse import Sparse

Sizes = Mapping[str, int]
Finish = Callable[[list[Array]], object]


class Variant:
    """A program at one value of each static size. It is compiled when it is first run."""

    def __init__(self, program: _core.Program, options: Options, frozen: Collection[str] = ()) -> None:
        self.program = program
        self._frozen = sorted(frozen)
        self.notes: list[str] = []
        self._options = for_core(options)
        self._lock = threading.Lock()
        self._runnable: _core.Runnable | None = None

    def runnable(self) -> _core.Runnable:
        with self._lock:
            if self._runnable is None:
                self._runnable, self.notes, of_backend = self.program.compile(self._options, self._frozen)
                for note in of_backend:
                    warnings.warn(note, ProgramWarning, stacklevel=2)
            return self._runnable


class Kernel(_core.Dispatcher):
    """Call it with an array for each param, by position or by name, and with any size that no shape gives.

    A param that is stored to and not given is made and returned, and several are returned as a tuple.
    """

    def __init__(self, verify: Callable[[Sizes], _core.Program], name: str, options: Options,
                 weights: Mapping[str, object] = {}, optional: Sequence[str] = (),
                 frozen: Mapping[str, object] = {}) -> None:
        """`verify` gives the program at some static sizes. An `optional` param is zeros unless given.

        Nothing may change a `frozen` array.
        """
        super().__init__()
        self.name = name
        self.options = settled(options)
        self.weights = dict(weights)
        self._frozen = dict(frozen)
        self._verify = verify
        self._optional = set(optional)
        self._program = verify({})
        self._params = {param.name: param for param in self._program.params()}
        self._sizes = self._program.sizes()
        self._variants = {frozenset[tuple[str, int]](): Variant(self._program, self.options, frozen)}
        self._gradients: dict[Hashable, Kernel] = {}
        self._plans: dict[Hashable, _core.Plan] = {}

    @property
    def text(self) -> str:
        return self._program.text

    @property
    def params(self) -> list[str]:
        """By slot."""
        return list(self._params)

    @property
    def stored(self) -> list[str]:
        return [name for name, param in self._params.items() if param.stored]

    @property
    def sizes(self) -> dict[str, int]:
        """With their defaults."""
        return {name: value for name, (value, _) in self._sizes.items()}

    def dtype_of(self, param: str) -> DType:
        return DTYPES[self._params[param].dtype]

    @property
    def warnings(self) -> list[Diagnostic]:
        return self._program.warnings

    @property
    def notes(self) -> list[str]:
        """What the passes have remarked on so far, such as a loop that had to be made serial."""
        return [note for variant in self._variants.values() for note in variant.notes]

    def c(self, name: str = "kernel", *, annotate: bool = False) -> str:
        """The file of `uirc emit`."""
        return self._program.emitted(for_core(self.options | {"backend": "c"}), name, annotate)

    def header(self, name: str = "kernel") -> str:
        return self._program.header(name)

    def cuda(self, name: str = "kernel", *, annotate: bool = False) -> str:
        return self._program.emitted(for_core(self.options | {"backend": "cuda"}), name, annotate)

    def lowered(self) -> str:
        """The loops of `uirc lower`."""
        return self._program.lowered(for_core(self.options))

    def draw(self, view: Literal["stages", "loops", "access", "layout"] = "stages", *,
             element: str | None = None, sizes: Sizes = {}) -> Picture:
        """A picture of `uirc draw`. `element` is as in "y[2, 3]"."""
        here = {name: value for name, (value, is_free) in self._sizes.items() if not is_free} | dict(sizes)
        return drawn(self.text, self.name, self.options, view, element, here)

    def sparse(self, param: str) -> Sparse:
        """Storage for a sparse param, with no active leaves."""
        self._names(0, [param])
        return Sparse(self._program, param, self.dtype_of(param))

    def frozen(self, /, **arrays: object) -> "Kernel":
        """A kernel that keeps copies of these params, and so can pack them once. Calls leave them out."""
        for name in self._names(0, list(arrays)):
            if self._params[name].stored or self._params[name].sparse:
                raise UsageError(f"%{name} is stored to or sparse, so it cannot be frozen")
        copies = {name: np.array(as_numpy(self.adopt(name, array)), order="C")
                  for name, array in arrays.items()}
        return self.with_frozen(copies)

    def with_frozen(self, arrays: Mapping[str, object]) -> "Kernel":
        """The same, for arrays that nothing will change."""
        return Kernel(lambda sizes: self._verify(sizes) if sizes else self._program, self.name, self.options,
                      self.weights, list(self._optional), {**self._frozen, **arrays})

    def gradient(self, wrt: Sequence[str], with_results: bool = False) -> "Kernel":
        """The program of `uirc grad`."""
        key = (tuple(wrt), with_results)
        if key not in self._gradients:
            source, name = self._verify, f"{self.name} (gradient)"
            self._gradients[key] = Kernel(
                lambda sizes: _core.verified(source(sizes).gradient(key[0], with_results), name, {}), name,
                self.options | {"schedule": None}, self.weights, self.stored, self._frozen)
        return self._gradients[key]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<uir.Kernel {self.name}({', '.join(self._params)})>"

    def _repr_html_(self) -> str:
        return highlighted(self.text)

    def _names(self, positional: int, keywords: Sequence[str]) -> list[str]:
        names = [name for name in self._params if name not in self._frozen]
        if positional > len(names):
            raise UsageError(f"{self!r} has {len(names)} params, but was given {positional} arguments")
        names = names[:positional]
        for name in keywords:
            if name in self._frozen:
                raise UsageError(f"%{name} is frozen, so it cannot be given")
            if name in names:
                raise UsageError(f"%{name} is given twice, by position and by name")
            if name not in self._params:
                raise UsageError(f"the program has no param %{name}; it has {', '.join(self._params)}")
        return names + list(keywords)

    def bind(self, args: Sequence[object],
             kwargs: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
        """The arguments of a call, as the params' values and the sizes. None counts as not given."""
        sizes = {}
        for name in kwargs.keys() & self._sizes.keys():
            if not hasattr(kwargs[name], "__index__") or not -2**31 <= kwargs[name] < 2**31:
                raise UsageError(f"%{name} is a size, so it needs an integer that fits in i32")
            sizes[name] = operator.index(kwargs[name])
        named = {name: value for name, value in kwargs.items() if name not in sizes}
        values = zip(self._names(len(args), list(named)), [*args, *named.values()])
        return {name: value for name, value in values if value is not None}, sizes

    def adopt(self, name: str, value: object) -> Any:
        return adopted(value, f"%{name}", self.dtype_of(name), self._params[name].stored)

    def _call(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        if any(map(is_on_gpu, [*args, *kwargs.values()])):
            return self._call_on_gpu(args, dict(kwargs))
        values, sizes = self.bind(args, kwargs)
        return self._dispatch((*values, *sizes.items()), [self.adopt(*item) for item in values.items()])

    def _call_on_gpu(self, args: Sequence[object], kwargs: dict[str, object]) -> None:
        stream = None if "stream" in self._params | self._sizes else kwargs.pop("stream", None)
        values, sizes = self.bind(args, kwargs)
        for name in self._params:
            if name not in values:
                raise UsageError(f"a call on a GPU needs an array for each param, but has none for %{name}")
        arrays = {name: DeviceArray(values[name], f"%{name}") for name in self._params}
        types = {name: (array.dtype, array.shape) for name, array in arrays.items()}
        variant, free = self._variant_for(types, sizes)
        _core.launch_on_gpu(variant.program, variant.runnable(), free,
                            [array.for_core() for array in arrays.values()],
                            stream_for(arrays.values(), stream))

    def _plan(self, form: tuple[str | tuple[str, int], ...], arrays: list[Any]) -> _core.Plan:
        """The form has the keywords of the last arrays, and then any sizes."""
        keywords = [item for item in form if isinstance(item, str)]
        sizes = dict(item for item in form if not isinstance(item, str))
        for name in self._sizes.keys() & keywords:
            raise UsageError(f"%{name} is a size, so it needs a Python int")
        convert = converter_like(arrays)

        def finish(made: list[Array]) -> object:
            results = tuple(map(convert, made)) if convert else ()
            return results[0] if len(results) == 1 else results or None

        names = self._names(len(arrays) - len(keywords), keywords)
        positions = {name: k for k, name in enumerate(names)}
        return self.plan(positions, arrays, sizes, finish if convert else None)

    def plan(self, positions: Mapping[str, int], arrays: Sequence[object], sizes: Sizes,
             finish: Finish | None, make: Callable[..., Array] = np.zeros) -> _core.Plan:
        """For calls that have these params' arrays at these positions. `finish` gets those that are made."""
        given = {name: self.adopt(name, arrays[position]) for name, position in positions.items()}
        types = {name: type_of(array) for name, array in (self._frozen | given).items()}
        variant, free = self._variant_for(types, sizes)
        sources: list[object] = []
        for (name, param), shape in zip(self._params.items(), variant.program.shapes(free)):
            if name in given:
                if param.stored and is_jax(given[name]):
                    raise UsageError(f"the program stores to %{name}, but a JAX array is read-only")
                sources.append(positions[name])
            elif name in self._frozen or name in self.weights:
                sources.append(self._frozen[name] if name in self._frozen else self.weights[name])
            elif param.sparse and param.stored:
                sources.append(functools.partial(Sparse, variant.program, name, DTYPES[param.dtype]))
            elif param.stored or name in self._optional:
                sources.append(functools.partial(make, tuple(shape), DTYPES[param.dtype]))
            else:
                raise UsageError(f"%{name} is not given, and the program only reads it")
        return _core.Plan(variant.program, free, sources, variant.runnable, finish)

    def _variant_for(self, given: Mapping[str, tuple[DType, tuple[int, ...]]],
                     stated: Sizes) -> tuple[Variant, dict[str, int]]:
        """With the values of the free sizes."""
        sizes = dict(stated)
        reasons = {name: f"{name}={value}" for name, value in stated.items()}
        for name, (dtype, shape) in given.items():
            param = self._params[name]
            found = f"{dtype_name(dtype)}{list(shape)}"
            if len(shape) != len(param.sizes):
                raise UsageError(f"%{name} has rank {len(param.sizes)}, but its array is {found}")
            if 0 in shape:
                raise UsageError(f"the array for %{name} is {found}, but every extent is at least 1")
            for size, extent in zip(param.sizes, shape):
                if size in self._sizes and size is not None:
                    reason = f"the array for %{name}, {found},"
                    if sizes.setdefault(size, extent) != extent:
                        raise UsageError(
                            f"{reason} makes %{size} {extent}, but {reasons[size]} makes it {sizes[size]}")
                    reasons.setdefault(size, reason)
        static = {name: value for name, value in sizes.items() if not self._sizes[name][1]}
        return self._variant(static), {name: value for name, value in sizes.items() if name not in static}

    def _variant(self, static: Sizes) -> Variant:
        changed = frozenset(item for item in static.items() if item[1] != self._sizes[item[0]][0])
        if changed not in self._variants:
            try:
                program = self._verify(dict(changed))
                self._variants.setdefault(changed, Variant(program, self.options, self._frozen))
            except Rejected as error:
                error.add_note("with " + ", ".join(f"%{name} = {value}" for name, value in sorted(changed)))
                raise
        return self._variants[changed]


def kernel_of(text: str, name: str, options: Options, sizes: Sizes = {},
              weights: Mapping[str, object] = {}) -> Kernel:
    return Kernel(lambda more: _core.verified(text, name, {**sizes, **more}), name, options, weights)


def parse(text: str, *, name: str = "<text>", sizes: Sizes = {}, **options: Unpack[Options]) -> Kernel:
    """Verifies a program. `sizes` are as -D sets them. A `use` starts from the folder of `name`."""
    kernel = kernel_of(text, name, options, dict(sizes))
    for warning in kernel.warnings:
        warnings.warn(warning.text, ProgramWarning, stacklevel=2)
    return kernel


def load(path: str | os.PathLike[str], *, sizes: Sizes = {}, **options: Unpack[Options]) -> Kernel:
    """Verifies the program in a file."""
    return parse(_core.read_text(os.fspath(path)), name=os.path.abspath(path), sizes=sizes, **options)
