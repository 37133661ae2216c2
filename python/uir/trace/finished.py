"""A finished trace: the text of the lines that its results need, as a kernel."""
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, converter_like
from ..errors import BadIndex, Rejected
from ..kernel import Kernel, kernel_of
from ..options import Options
from .elementwise import where
from .graph import Graph, Names, Site, Statement, Value, blamed
from .sizes import value_at
from .tensor import Tensor, constant


class Trace:
    """Its kernel's params are the inputs, the outputs, %bad_index if an index is checked, and the weights."""

    def __init__(self, graph: Graph, inputs: Sequence[Tensor], outputs: Sequence[tuple[str, Tensor]],
                 name: str, options: Options, checks: bool = True) -> None:
        self.types = [(tensor.dtype, tensor.shape) for _, tensor in outputs]
        self.messages = [message for _, message in graph.checks] if checks else []
        if self.messages:
            first = constant(0, np.int32)
            for number, (is_bad, _) in reversed(list(enumerate(graph.checks, 1))):
                first = where(Tensor(is_bad), number, first)
            outputs = [*outputs, ("bad_index", first)]
        written = [None if each.is_empty else graph.param(wish, each.dtype, each.shape)
                   for wish, each in outputs]
        stores = [graph.add("store", param, each.value, name=f"{param.name}_stored")
                  for param, (_, each) in zip(written, outputs) if param]
        read = [next(each.value.statement.uses()) if each.value.statement else None for each in inputs]
        params = [param for param in read + written if param]
        statements = graph.needed_by(params + stores)
        weights = [each.results[0] for each in statements if each.results[0] in graph.weights]

        pool = Names()
        sizes = [each.results[0] for each in statements if each.op == "size"]
        names: dict[Value, str] = {}
        for value in (*params, *sizes, *weights, *(value for each in statements for value in each.results)):
            names[value] = names.get(value) or pool.take(value.name)
        lines, sites = _lines(statements, params + weights, names)
        try:
            self.kernel: Kernel = kernel_of("\n".join(lines) + "\n", name, options,
                                            weights={names[param]: graph.weights[param] for param in weights})
        except Rejected as error:
            raise blamed(error, sites) from None
        self.input_names = [names[param] if param else None for param in read]
        self.output_names = [names[param] if param else None for param in written[:len(self.types)]]
        self.size_names = {size.label: names[size] for size in sizes}

    def stated(self, sizes: Mapping[str, int]) -> dict[str, int]:
        """The free sizes that the kernel has, under its names."""
        return {name: sizes[label] for label, name in self.size_names.items()}

    def results(self, made: Sequence[Array], sizes: Mapping[str, int]) -> list[Array]:
        """The outputs, from the params that the kernel has stored to."""
        if self.messages and made[-1]:
            raise BadIndex(self.messages[int(made[-1]) - 1])
        rest = iter(made)
        return [next(rest) if name else np.empty([value_at(extent, sizes) for extent in shape], dtype)
                for name, (dtype, shape) in zip(self.output_names, self.types)]

    def plan(self, arrays: Sequence[object], sizes: Mapping[str, int],
             arrange: Callable[[list[Any]], object] | None, kernel: Kernel | None = None) -> _core.Plan:
        """For calls with an array for each input. With no `arrange`, they give the only output."""
        convert = converter_like(arrays)
        is_plain = not (arrange or convert or self.messages) and all(self.output_names)
        finish = None if is_plain else functools.partial(self._finish, dict(sizes), convert, arrange)
        positions = {name: k for k, name in enumerate(self.input_names) if name}
        return (kernel or self.kernel).plan(positions, arrays, self.stated(sizes), finish, make=np.empty)

    def run(self, arrays: Sequence[object], sizes: Mapping[str, int]) -> list[Array]:
        """The slow way, for NumPy's arrays."""
        made = self.kernel(**{name: array for name, array in zip(self.input_names, arrays) if name},
                           **self.stated(sizes))
        return self.results(made if isinstance(made, tuple) else [made], sizes)

    def _finish(self, sizes: Mapping[str, int], convert: Callable[[Array], Any] | None,
                arrange: Callable[[list[Any]], object] | None, made: list[Array]) -> object:
        results = self.results(made, sizes)
        results = list(map(convert, results)) if convert else results
        return arrange(results) if arrange else results[0]


def _lines(statements: Sequence[Statement], params: Sequence[Value],
           names: Mapping[Value, str]) -> tuple[list[str], list[Site | None]]:
    """The text, with a comment where its source changes, and the site of each line."""
    slots = {param: slot for slot, param in enumerate(params)}
    lines: list[tuple[str, Site | None]] = []
    if any(statement.op.startswith("call") for statement in statements):
        lines.append(("use std", None))
    site = None
    for statement in statements:
        if statement.site != site:
            site = statement.site
            lines += [("", None)][:bool(lines)] + [(f"# {site}", None)]
        if statement.op == "param":
            statement.attributes = {**statement.attributes, "slot": slots[statement.results[0]]}
        lines.append((statement.text(names.__getitem__), site))
    return [text for text, _ in lines], [site for _, site in lines]
