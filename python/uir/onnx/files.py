"""Reads a model, and its tensors."""
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from ..arrays import DTYPES, Array, DType
from ..errors import UsageError
from .registry import Unsupported

ELEMENT_TYPES: dict[int, DType] = {
    onnx.helper.np_dtype_to_tensor_dtype(dtype): dtype for dtype in DTYPES.values()}

# The fields that are used as names, and those that lead to them.
NAMES = frozenset("""name input output op_type domain overload ref_attr_name dim_param key value
    graph g graphs node attribute attribute_proto functions opset_import initializer sparse_initializer
    t sparse_tensor values indices external_data type tensor_type shape dim""".split())


def type_name(element_type: int) -> str:
    names = {number: name for name, number in onnx.TensorProto.DataType.items()}
    return f"the element type {names.get(element_type, element_type)}"


def dtype_for(element_type: int) -> DType:
    if element_type not in ELEMENT_TYPES:
        raise Unsupported(type_name(element_type))
    return ELEMENT_TYPES[element_type]


def read_model(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except DecodeError:
        raise UsageError(f"{path} is not an ONNX model, or is cut short") from None
    if not (model.graph.output and model.opset_import):
        raise UsageError(f"{path} is not an ONNX model, or is cut short: it lacks outputs or an opset")
    return model


def require_text_names(message: Any) -> None:
    """protobuf gives bytes for a string that is not UTF-8."""
    if isinstance(message, onnx.TensorProto):  # listing its fields would copy its elements
        fields = [("name", message.name), ("external_data", message.external_data)]
    else:
        fields = [(field.name, value) for field, value in message.ListFields()]
    for name, value in fields:
        if name in NAMES:
            for each in [value] if isinstance(value, (str, bytes, int, Message)) else value:
                if isinstance(each, bytes):
                    raise UsageError(f"the model is damaged: the name {each[:60]!r} is not UTF-8")
                if isinstance(each, Message):
                    require_text_names(each)


def array_of(tensor: onnx.TensorProto | onnx.SparseTensorProto, model: Path | None) -> Array:
    """`model` is the path of the file that the tensor is in."""
    if isinstance(tensor, onnx.SparseTensorProto):
        values, places = array_of(tensor.values, model), array_of(tensor.indices, model)
        try:
            dense = np.zeros(tensor.dims, values.dtype)
            (dense.reshape(-1) if places.ndim == 1 else dense)[tuple(np.atleast_2d(places.T))] = values
        except (IndexError, ValueError, MemoryError) as error:
            raise UsageError(f"cannot read the tensor {tensor.values.name!r}: {error}") from None
        return dense
    dtype = dtype_for(tensor.data_type)
    try:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            return _external(tensor, dtype, model)
        return onnx.numpy_helper.to_array(tensor)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the tensor {tensor.name!r}: {error}") from None


def _external(tensor: onnx.TensorProto, dtype: DType, model: Path | None) -> Array:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    if model is None:
        raise ValueError(f"it is in the file {location!r}, so load the model by its path")
    path = (model.parent / location).resolve()
    # A download cache links both files to a folder of its own.
    is_beside = path.is_relative_to(model.parent.resolve()) or path.parent == model.resolve().parent
    if os.path.isabs(location) or ".." in Path(location).parts or not is_beside:
        raise ValueError(f"its file {location!r} is outside the model's folder")
    if not path.is_file():
        raise ValueError(f"its file {location!r} is missing from the model's folder")
    count, offset = math.prod(tensor.dims), int(entries.get("offset", 0))
    wanted = count * dtype.itemsize
    length = int(entries.get("length", wanted))
    if min(offset, count) < 0 or length != wanted or offset + wanted > path.stat().st_size:
        raise ValueError(f"its file {location!r} does not have {wanted} bytes for it at {offset}")
    return np.fromfile(path, dtype, count, offset=offset).reshape(tensor.dims)
