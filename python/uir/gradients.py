"""Gradients of kernels and of traced functions. The compiler writes them, as for `uirc grad`."""
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np

from .arrays import Array, as_numpy, converter_like, is_float, type_of
from .errors import TraceError, UsageError
from .jitted import Jitted, is_traced_argument
from .kernel import Kernel
from .trace.graph import is_tracing
from .trees import LEAF, flattened


def pulled_back(kernel: Kernel, given: Mapping[str, object], sizes: Mapping[str, int],
                incoming: Mapping[str, object], wrt: Sequence[str],
                with_results: bool = False) -> tuple[list[Array], list[Array]]:
    """The stored params if they are wanted, and the gradients for `wrt`."""
    backward = kernel.gradient(wrt, with_results)
    floats = [name for name in kernel.stored if is_float(kernel.dtype_of(name))]
    seeds = zip(floats, backward.params[len(kernel.params):])
    arrays = {**given, **{seed: incoming[name] for name, seed in seeds}}
    made = backward(**{name: as_numpy(array) for name, array in arrays.items()},
                    **{name: value for name, value in sizes.items() if name in backward.sizes})
    made = list(made) if isinstance(made, tuple) else [made]
    return made[:-len(wrt)], made[-len(wrt):]


def _of_function(function: Jitted, wrt: Sequence[int | str], is_one: bool,
                 with_results: bool) -> Callable[..., Any]:
    arguments = list(function.signature.parameters)
    for each in wrt:
        if each not in arguments and each not in range(len(arguments)):
            raise UsageError(f"wrt names {each!r}, but the function's arguments are {', '.join(arguments)}")
    names = [arguments[each] if isinstance(each, int) else each for each in wrt]

    @functools.wraps(function.function, updated=())
    def gradient(*args: object, **kwargs: object) -> Any:
        if is_tracing():
            raise TraceError("a function from uir.grad cannot be called inside a traced function")
        tree, leaves = function.flatten(args, kwargs)
        arrays = function.adopt(tree, leaves)
        traced, sizes = function.traced(tree, arrays)
        trace, bound = traced.trace, function.signature.bind(*args, **kwargs).arguments
        if traced.results.kind is not LEAF or trace.types[0][1] or not is_float(trace.types[0][0]):
            raise UsageError("uir.grad needs a function that returns one float scalar, such as a loss")
        owners = [leaf.argument for leaf in function.leaves(tree)]
        for name in names:
            own = [array for array, owner in zip(arrays, owners) if owner == name]
            if not own or not all(is_float(type_of(array)[0]) for array in own):
                raise UsageError(f"{name} has no gradient, since it is not given as floats")
        params = [param for param, owner in zip(trace.input_names, owners) if owner in names and param]
        given = {param: array for param, array in zip(trace.input_names, arrays) if param}
        seed = {str(trace.output_names[0]): np.ones((), trace.types[0][0])}
        if params:
            stored, found = pulled_back(trace.kernel, given, trace.stated(sizes), seed, params,
                                        with_results or bool(trace.messages))
            results = trace.results(stored, sizes) if stored else []
        else:  # arrays with no elements have no params
            results, found = trace.run([as_numpy(array) for array in arrays], sizes), []
        convert, by_param = converter_like(arrays) or np.asarray, dict(zip(params, found))
        gradients = tuple(
            flattened(bound[name], is_traced_argument, []).filled(
                convert(by_param[param] if param else np.zeros_like(as_numpy(array)))
                for param, array, owner in zip(trace.input_names, arrays, owners) if owner == name)
            for name in names)
        answer = gradients[0] if is_one else gradients
        return (convert(results[0]), answer) if with_results else answer

    return gradient


@overload
def grad(of: Kernel, wrt: int | str | Sequence[int | str] = 0, *, with_results: bool = False) -> Kernel: ...


@overload
def grad(of: Callable[..., Any], wrt: int | str | Sequence[int | str] = 0, *,
         with_results: bool = False) -> Callable[..., Any]: ...


def grad(of: Callable[..., Any], wrt: int | str | Sequence[int | str] = 0, *,
         with_results: bool = False) -> Callable[..., Any]:
    """With respect to one param or argument, or several, by name or position.

    A kernel gives the kernel of `uirc grad`. A function that returns a scalar gives a function of the same
    arguments, which returns the gradients, or with `with_results` the scalar and the gradients.
    """
    listed = [wrt] if isinstance(wrt, (int, str)) else list(wrt)
    if not listed:
        raise UsageError("wrt names nothing")
    if isinstance(of, Kernel):
        return of.gradient([dict(enumerate(of.params)).get(each, str(each)) if isinstance(each, int) else each
                            for each in listed], with_results)
    function = of if isinstance(of, Jitted) else Jitted(of, {}, {})
    return _of_function(function, listed, isinstance(wrt, (int, str)), with_results)
