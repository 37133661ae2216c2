"""Traces a graph, node by node."""
import functools
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import onnx

from ..arrays import Array
from ..errors import Error, Rejected, TraceError, UsageError
from ..trace.graph import Site, identifier
from ..trace.sizes import Undecided, sizes_in, value_at
from ..trace.tensor import Tensor
from .files import array_of
from .functions import Opsets, domain_of, local_body, local_functions, opsets_of, schema_of, standard_body
from .known import ModelGraph, folded
from .registry import OPERATORS, Node, Unsupported

MOST_NESTED = 64
MOST_STATEMENTS = 500_000
ROOM = 1 << 30  # elements, at the most that the sizes can be: half a buffer's limit, since lowering may pad


class Misfit(Exception):
    """A node cannot take its inputs, though it may once some of these free sizes are narrower."""

    def __init__(self, site: Site, cause: Exception, sizes: set[str]) -> None:
        super().__init__(f"{site}: {cause}")
        self.sizes = sizes
        self.is_too_large = isinstance(cause, Rejected) and any(
            each.code == "limit" or "wrap" in each.text for each in cause.diagnostics)


@dataclass(frozen=True)
class Scope:
    opsets: Opsets
    values: ChainMap[str, Any] = field(default_factory=ChainMap)  # a weight is a function, until it is used
    attributes: Mapping[str, onnx.AttributeProto] = field(default_factory=dict)  # of the enclosing function
    prefix: str = ""
    depth: int = 0

    def get(self, name: str) -> Any:
        if name and name not in self.values:
            raise UsageError(f"the model uses {name!r} before any node gives it")
        return self.values[name]() if callable(self.values.get(name)) else self.values.get(name)


class Translator:
    def __init__(self, model: onnx.ModelProto, path: Path | None, weights: Mapping[str, Array],
                 graph: ModelGraph) -> None:
        self._model, self._path, self._weights, self._graph = model, path, weights, graph
        self._functions = local_functions(model)

    def outputs(self) -> list[Tensor]:
        scope = Scope(opsets_of(self._model.opset_import))
        self._add_weights(scope, self._weights)
        scope.values.update(self._graph.inputs)
        results = self._outputs_of(self._model.graph, scope)
        for output, result in zip(self._model.graph.output, results):
            if not isinstance(result, Tensor):
                raise Unsupported(f"uir does not support an output that is a sequence, as {output.name!r} is")
        return results

    def _outputs_of(self, graph: onnx.GraphProto, scope: Scope) -> list[Any]:
        results = self._run(graph.node, [output.name for output in graph.output], scope)
        for output, result in zip(graph.output, results):
            if result is None:
                raise UsageError(f"no node gives the output {output.name!r}")
        return results

    def _add_weights(self, scope: Scope, weights: Mapping[str, Array]) -> None:
        def weight(name: str, array: Array) -> Tensor:
            is_weight = array.ndim > 0 and array.dtype.kind not in "biu"
            return Tensor(self._graph.constant(array, name, is_weight))

        for name, array in weights.items():
            scope.values[name] = functools.cache(functools.partial(weight, name, array))

    def _subgraph(self, graph: onnx.GraphProto, outer: Scope, inputs: Sequence[Any]) -> list[Any]:
        scope = replace(outer, values=outer.values.new_child(), depth=outer.depth + 1)
        self._add_weights(scope, weights_of(graph, self._path))
        scope.values.update(zip((value.name for value in graph.input), inputs))
        site, stem = self._graph.site, self._graph.stem
        results = self._outputs_of(graph, scope)
        self._graph.site, self._graph.stem = site, stem
        return results

    def _run(self, nodes: Iterable[onnx.NodeProto], outputs: Iterable[str], scope: Scope) -> list[Any]:
        if scope.depth > MOST_NESTED or len(self._graph.statements) > MOST_STATEMENTS:
            raise UsageError(
                f"the model's functions and loops go past {MOST_NESTED} deep or {MOST_STATEMENTS} lines")
        for node in nodes:
            self._add(node, scope)
        return [scope.get(name) for name in outputs]

    def _add(self, node: onnx.NodeProto, scope: Scope) -> None:
        graph, first_line = self._graph, len(self._graph.statements)
        stem = scope.prefix + (node.name or next(filter(None, node.output), node.op_type))
        graph.stem, graph.site = stem, Site("", 0, f"{node.op_type} {stem}")
        site, inputs = graph.site, [scope.get(name) for name in node.input]
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        try:
            results = self._apply(node, inputs, scope)
        except Unsupported as error:
            raise Unsupported(f"uir does not support {site}, with {error}") from None
        except (ValueError, IndexError, TypeError, ArithmeticError, Rejected) as error:
            is_final = isinstance(error, Error) and not isinstance(error, (Rejected, TraceError))
            if is_final or isinstance(error, Undecided):
                raise
            sizes = {name for each in tensors for name in each.value.sources & graph.free_sizes.keys()}
            sizes |= sizes_in(extent for each in tensors for extent in each.shape)
            raise Misfit(site, error, sizes) from error

        # Folding must not turn a few numbers into a large table.
        most_bytes = max(1024, sum(each.value.data.nbytes for each in tensors if each.value.data is not None))
        new = set(graph.statements[first_line:])
        if len(results) < len(_wanted(node)):
            raise Unsupported(f"uir does not support {site}, with {len(node.output)} outputs")
        for name, result in zip(node.output, results):
            if name and isinstance(result, Tensor):
                result = folded(result, scope.prefix + name, most_bytes).copy()
                _require_room(result, graph.met)
                if result.value.statement in new and result.value.data is None:
                    result.value.name = identifier(scope.prefix + name)
            if name:
                scope.values[name] = result

    def _apply(self, node: onnx.NodeProto, inputs: list[Any], scope: Scope) -> Sequence[Any]:
        attributes = {
            each.name: scope.attributes[each.ref_attr_name] if each.ref_attr_name else each
            for each in node.attribute if not each.ref_attr_name or each.ref_attr_name in scope.attributes}
        body, schema = local_body(node, self._functions), schema_of(node, scope.opsets)
        if not body and schema:
            _require_form(self._graph.site, schema, inputs, attributes)
        if not body and schema and not domain_of(node) and (operator := OPERATORS.get(node.op_type)):
            keywords = {name: self._attribute(each, scope) for name, each in attributes.items()}
            for name in keywords.keys() - operator.keywords:
                raise Unsupported(f"{name}=")
            if "node" in operator.keywords:
                keywords["node"] = Node(schema.since_version, len(_wanted(node)))
            results = operator.function(*inputs, **keywords)
            return [results] if isinstance(results, Tensor) else results
        if not body and schema:
            body = standard_body(_with_attributes(node, attributes), schema, scope.opsets, inputs)
        if not body:
            raise Unsupported("these inputs and attributes")
        inner = Scope({**scope.opsets, **opsets_of(body.opset_import)},
                      ChainMap(dict.fromkeys(body.input) | dict(zip(body.input, inputs))),
                      {each.name: each for each in body.attribute_proto} | attributes,
                      self._graph.stem + "/", scope.depth + 1)
        outputs = [own if name else "" for own, name in zip(body.output, node.output)]
        return self._run(body.node, outputs, inner)

    def _attribute(self, attribute: onnx.AttributeProto, scope: Scope) -> object:
        def plain(value: Any) -> object:
            if isinstance(value, (onnx.TensorProto, onnx.SparseTensorProto)):
                return array_of(value, self._path)
            if isinstance(value, onnx.GraphProto):
                return functools.partial(self._subgraph, value, scope)
            if isinstance(value, list):
                return list(map(plain, value))
            return value.decode(errors="replace") if isinstance(value, bytes) else value

        return plain(onnx.helper.get_attribute_value(attribute))


def weights_of(graph: onnx.GraphProto, path: Path | None) -> dict[str, Array]:
    return {**{tensor.name: array_of(tensor, path) for tensor in graph.initializer},
            **{tensor.values.name: array_of(tensor, path) for tensor in graph.sparse_initializer}}


def _require_form(site: Site | None, schema: Any, inputs: Sequence[Any],
                  attributes: Mapping[str, onnx.AttributeProto]) -> None:
    """The operators' functions take it for granted that each argument is of the kind that the schema says."""
    for place, value in enumerate(inputs if schema.inputs else ()):
        formal = schema.inputs[min(place, len(schema.inputs) - 1)]
        if value is None and formal.option.name != "Optional":
            raise UsageError(f"{site}: its input {formal.name} is missing")
        if isinstance(value, list) and not any("seq(" in each for each in formal.types):
            raise UsageError(f"{site}: its input {formal.name} cannot be a sequence")
        if isinstance(value, Tensor) and all(each.startswith("seq(") for each in formal.types):
            raise UsageError(f"{site}: its input {formal.name} has to be a sequence")
    for name, attribute in attributes.items():
        if name in schema.attributes and attribute.type != (wanted := schema.attributes[name].type).value:
            raise UsageError(f"{site}: its attribute {name} has to be of the type {wanted.name}")


def _wanted(node: onnx.NodeProto) -> Sequence[str]:
    """Its outputs, up to the last that has a name."""
    return list(node.output)[:max((k + 1 for k, name in enumerate(node.output) if name), default=0)]


def _with_attributes(node: onnx.NodeProto, attributes: Mapping[str, onnx.AttributeProto]) -> onnx.NodeProto:
    copy = onnx.helper.make_node(node.op_type, node.input, node.output, domain=domain_of(node))
    for name, attribute in attributes.items():
        copy.attribute.append(attribute)
        copy.attribute[-1].name = name
    return copy


def _require_room(x: Tensor, met: Mapping[str, int]) -> None:
    """The comparison is undecided until the ranges are narrow enough."""
    if not x.size <= max(ROOM, value_at(x.size, met)):
        raise AssertionError("it holds at the values met")
