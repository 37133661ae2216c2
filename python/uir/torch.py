"""A kernel or a traced function as an operator that PyTorch differentiates."""
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .arrays import as_numpy, is_torch, to_torch
from .errors import UsageError
from .gradients import pulled_back
from .jitted import Jitted
from .kernel import Kernel
from .trace.finished import Trace


@dataclass(frozen=True)
class _Call:
    """One call, as arrays in and arrays out. An array with no elements has no param."""
    kernel: Kernel
    sizes: Mapping[str, int]
    inputs: Sequence[str | None]
    outputs: Sequence[str | None]
    arrays: Sequence[Any]
    run: Callable[[], Sequence[Any]]
    arrange: Callable[[Sequence[Any]], Any]


def _kernel_call(kernel: Kernel, args: Sequence[object],
                 kwargs: Mapping[str, object]) -> tuple[_Call, list[Any]]:
    values, sizes = kernel.bind(args, kwargs)
    arrays = [kernel.adopt(name, value) for name, value in values.items()]

    def run() -> list[Any]:
        own = {name: as_numpy(array) for name, array in zip(values, arrays)}
        own = {name: array.copy() if name in kernel.stored else array for name, array in own.items()}
        made = kernel(**own, **sizes)
        rest = iter(made if isinstance(made, tuple) else [made])
        return [own[name] if name in own else next(rest) for name in kernel.stored]

    def arrange(results: Sequence[Any]) -> Any:
        return results[0] if len(results) == 1 else tuple(results)

    return _Call(kernel, sizes, list(values), kernel.stored, arrays, run, arrange), list(values.values())


def _traced_call(function: Jitted, args: Sequence[object],
                 kwargs: Mapping[str, object]) -> tuple[_Call, list[Any]]:
    tree, leaves = function.flatten(args, kwargs)
    arrays = [leaf.detach() if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
    arrays = function.adopt(tree, arrays)
    traced, sizes = function.traced(tree, arrays)
    trace: Trace = traced.trace
    return _Call(trace.kernel, trace.stated(sizes), trace.input_names, trace.output_names, arrays,
                 lambda: trace.run([as_numpy(array) for array in arrays], sizes),
                 lambda results: traced.results.filled(iter(results))), leaves


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, call: _Call, *given: Any) -> tuple[Any, ...]:
        context.call = call
        context.save_for_backward(*(each for each in given if isinstance(each, torch.Tensor)))
        if any(context.needs_input_grad):  # PyTorch would not notice a change to another library's array
            context.arrays = [each if is_torch(each) else as_numpy(each).copy() for each in call.arrays]
        results = tuple(map(to_torch, call.run()))
        context.mark_non_differentiable(*(each for each in results if not each.is_floating_point()))
        return results

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *incoming: Any) -> tuple[Any, ...]:
        call: _Call = context.call
        _ = context.saved_tensors  # raises if one has been changed in place since
        needed = context.needs_input_grad[1:]
        wrt = [name for name, is_needed in zip(call.inputs, needed) if is_needed and name]
        given = {name: array for name, array in zip(call.inputs, context.arrays) if name}
        seeds = {name: seed for name, seed in zip(call.outputs, incoming) if name}
        found = dict(zip(wrt, pulled_back(call.kernel, given, call.sizes, seeds, wrt)[1])) if wrt else {}
        return None, *(to_torch(found[name]) if name in found else None for name in call.inputs)


def function(of: Callable[..., Any]) -> type[torch.autograd.Function]:
    """A torch.autograd.Function whose `apply` takes what the kernel or the function takes.

    It changes no argument. A kernel's returns every param that the program stores to.
    """
    if not callable(of):
        raise UsageError(f"uir.torch.function needs a kernel or a function, and not a {type(of).__name__}")
    source = of if isinstance(of, (Kernel, Jitted)) else Jitted(of, {}, {})

    class Function(_Operator):
        @classmethod
        def apply(cls, *args: object, **kwargs: object) -> Any:
            if isinstance(source, Kernel):
                with torch.no_grad():
                    call, given = _kernel_call(source, args, kwargs)
            else:
                call, given = _traced_call(source, args, kwargs)
            return call.arrange(super().apply(call, *given))

    return Function
