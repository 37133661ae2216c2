"""The interface of onnx.backend, which ONNX's own test runner drives."""
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from ..errors import UsageError
from ..options import Options
from .census import lacking
from .model import Model, load


class Prepared(base.BackendRep):
    def __init__(self, model: Model) -> None:
        self.model = model

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The inputs are a list, a dict or one array."""
        if isinstance(inputs, Mapping):
            outputs = self.model(**inputs)
        else:
            outputs = self.model(*inputs) if isinstance(inputs, Sequence) else self.model(inputs)
        names = self.model.outputs
        return base.namedtupledict("Outputs", names)(*(outputs[name] for name in names))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        return cls.supports_device(device) and not lacking(model)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> Prepared:
        """It takes uir's options, and ignores what else a test runner passes."""
        if not cls.supports_device(device):
            raise UsageError(f"the device is CPU, and not {device}")
        options = {key: value for key, value in kwargs.items() if key in Options.__annotations__}
        return Prepared(load(model, **options))

    @classmethod
    def run_node(cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None,
                 **kwargs: Any) -> tuple[Any, ...]:
        arrays = dict(zip(filter(None, node.input), map(np.asarray, inputs)))
        element_type = onnx.helper.np_dtype_to_tensor_dtype
        declared = [onnx.helper.make_tensor_value_info(name, element_type(array.dtype), array.shape)
                    for name, array in arrays.items()]
        outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = onnx.helper.make_opsetid("", kwargs.get("opset_version", onnx.defs.onnx_opset_version()))
        model = onnx.helper.make_model(onnx.helper.make_graph([node], node.op_type, declared, outputs),
                                       opset_imports=[opset])
        return cls.prepare(model, device, **kwargs).run(arrays)
