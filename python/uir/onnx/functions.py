"""Operators that are defined by other nodes: a model's own functions, and the standard's."""
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import onnx

from ..trace.tensor import Tensor

Opsets = Mapping[str, int]
Local = Mapping[tuple[str, str, str], onnx.FunctionProto]


def domain_of(item: Any) -> str:
    return "" if item.domain == "ai.onnx" else str(item.domain)


def opsets_of(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in imports}


def local_functions(model: onnx.ModelProto) -> Local:
    return {(domain_of(each), each.name, each.overload): each for each in model.functions}


def local_body(node: onnx.NodeProto, functions: Local) -> onnx.FunctionProto | None:
    return functions.get((domain_of(node), node.op_type, node.overload))


def schema_of(node: onnx.NodeProto, opsets: Opsets) -> Any:
    """None if this onnx package does not know the operator."""
    opset = min(max(opsets.get(domain_of(node), 0), 0), 2**31 - 1)  # a file has 64 bits for it
    try:
        return onnx.defs.get_schema(node.op_type, opset, domain_of(node))
    except onnx.defs.SchemaError:
        return None


def standard_body(node: onnx.NodeProto, schema: Any, opsets: Opsets,
                  inputs: Sequence[Any] | None) -> onnx.FunctionProto | None:
    """A body that depends on the inputs' types is given only if there are inputs."""
    def nearest(versions: Sequence[int]) -> int:
        return max([each for each in versions if each <= opsets[domain_of(node)]] or [min(versions)])

    if versions := schema.function_opset_versions:
        text = schema.get_function_with_opset_version(nearest(versions))
    elif inputs is not None and (versions := schema.context_dependent_function_opset_versions):
        text = schema.get_context_dependent_function_with_opset_version(
            nearest(versions), node.SerializeToString(),
            [_type_of(each).SerializeToString() for each in inputs])
    else:
        return None
    body = onnx.FunctionProto.FromString(text)
    for name, attribute in schema.attributes.items():
        if attribute.default_value.type:
            body.attribute_proto.append(attribute.default_value)
            body.attribute_proto[-1].name = name
    return body if body.node else None


def _type_of(value: object) -> onnx.TypeProto:
    if not isinstance(value, Tensor):
        return onnx.TypeProto()
    shape = [extent if isinstance(extent, int) else repr(extent) for extent in value.shape]
    return onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(value.dtype), shape)
