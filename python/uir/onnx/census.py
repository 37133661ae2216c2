"""Finds all that a model uses and uir lacks, so that one message can name it."""
from collections.abc import Iterable, Iterator

import onnx

from . import ops  # noqa: F401
from .files import ELEMENT_TYPES, type_name
from .functions import Opsets, domain_of, local_body, local_functions, opsets_of, schema_of, standard_body
from .registry import NEWEST_OPSET, OPERATORS


def lacking(model: onnx.ModelProto) -> list[str]:
    functions, seen = local_functions(model), set[int]()

    def in_graph(graph: onnx.GraphProto, opsets: Opsets) -> Iterator[str]:
        yield from in_types(tensor.data_type for tensor in graph.initializer)
        yield from in_nodes(graph.node, opsets)

    def in_types(types: Iterable[int]) -> Iterator[str]:
        return (type_name(each) for each in types if each not in ELEMENT_TYPES)

    def in_nodes(nodes: Iterable[onnx.NodeProto], opsets: Opsets) -> Iterator[str]:
        for node in nodes:
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    yield from in_graph(attribute.g, opsets)
                if attribute.HasField("t"):
                    yield from in_types([attribute.t.data_type])
            yield from in_node(node, opsets)

    def in_node(node: onnx.NodeProto, opsets: Opsets) -> Iterator[str]:
        name = f"{domain_of(node)}.{node.op_type}".removeprefix(".")
        if body := local_body(node, functions):
            if id(body) not in seen:
                seen.add(id(body))
                yield from in_nodes(body.node, {**opsets, **opsets_of(body.opset_import)})
        elif not (schema := schema_of(node, opsets)):
            yield name
        elif name in OPERATORS:
            if schema.since_version > NEWEST_OPSET or opsets[""] > onnx.defs.onnx_opset_version():
                yield f"{name} of opset {opsets['']}"
            known = OPERATORS[name].keywords - {"node"}
            yield from (f"{name} with {each.name}=" for each in node.attribute if each.name not in known)
        elif body := standard_body(node, schema, opsets, None):
            if any(in_nodes(body.node, {**opsets, **opsets_of(body.opset_import)})):
                yield name
        elif not schema.has_context_dependent_function or name == "Bernoulli":
            yield name

    found = set(in_graph(model.graph, opsets_of(model.opset_import)))
    for value in (*model.graph.input, *model.graph.output):
        kind = value.type.WhichOneof("value")
        if kind not in ("tensor_type", None):
            found.add(f"an input or output that is a {str(kind).removesuffix('_type')}")
        elif value.type.tensor_type.elem_type:
            found.update(in_types([value.type.tensor_type.elem_type]))
    return sorted(found)
