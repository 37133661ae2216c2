"""A program with its inputs, and the same computation in each library that has a natural way to do it."""
import functools
import math
from dataclasses import dataclass
from typing import Any, Callable, Unpack

import cv2
import jax
import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray

import uir
from uir.options import Options

Array = NDArray[Any]
Function = Callable[..., Any]
Call = Callable[[], Any]

THREADS = 2
torch.set_num_threads(THREADS)
cv2.setNumThreads(THREADS)


def normal(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def normals(names: str, *shape: int) -> dict[str, Array]:
    """A different array for each name."""
    return dict(zip(names.split(), normal(len(names.split()), *shape)))


def weight(*shape: int) -> Array:
    """Scaled so that a layer's outputs are about as large as its inputs."""
    return normal(*shape) / math.sqrt(math.prod(shape[1:]))


def integers(low: int, high: int, dtype: type[np.integer[Any]], *shape: int) -> Array:
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line, as the libraries' own arrays do."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64:][:array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@dataclass
class Program:
    """Each function takes the inputs in order."""
    inputs: dict[str, Array]
    ours: Function | str  # a function for uir.jit, or .uir text
    torch: Function | None = None
    jax: Function | None = None
    opencv: Function | None = None
    onnx: str | None = None  # nodes in ONNX's text syntax, from the inputs' names to `y`
    weights: str = ""  # the inputs that an ONNX model would hold as constants
    tolerance: float = 1e-4  # as a share of the largest result; integers must be equal

    def __post_init__(self) -> None:
        self.arrays = [aligned(array) for array in self.inputs.values()]

    def text(self) -> str:
        return self.ours if isinstance(self.ours, str) else uir.jit(self.ours).trace(*self.arrays).text

    def compiled(self, **options: Unpack[Options]) -> Call:
        if isinstance(self.ours, str):
            return functools.partial(uir.parse(self.ours, **options), *self.arrays)
        return functools.partial(uir.jit(self.ours, **options), *self.arrays)

    def peers(self) -> dict[str, Call]:
        """Each gets its own kind of array beforehand, so that no conversion is timed."""
        found: dict[str, Call] = {}
        if self.torch:
            found["PyTorch"] = functools.partial(self.torch, *map(torch.from_numpy, self.arrays))
        if self.jax:
            jitted, arrays = jax.jit(self.jax), jax.device_put(self.arrays)
            found["JAX"] = lambda: jax.block_until_ready(jitted(*arrays))  # type: ignore[no-untyped-call]
        if self.onnx:
            found["ONNX Runtime"] = self.in_onnx_runtime()
        if self.opencv:
            found["OpenCV"] = functools.partial(self.opencv, *self.arrays)
        return found

    def in_onnx_runtime(self) -> Call:
        versions = '<ir_version: 10, opset_import: ["": 23]>'
        model = onnx.parser.parse_model(f"{versions} program () => (y) {{ {self.onnx} }}")
        fed = dict(zip(self.inputs, self.arrays))
        for name in self.weights.split():
            model.graph.initializer.append(onnx.numpy_helper.from_array(fed.pop(name), name))
        for name, array in fed.items():
            dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, array.shape))
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = THREADS
        settings.add_session_config_entry("session.intra_op.spin_duration_us", "5000")  # see POOLS in run.py
        session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
        return lambda: session.run(None, fed)[0]


def gradients_of_convolution(x: Array, w: Array, stride: int, padding: int) -> Program:
    """For the image and for the weights. uirc's program also has the result as a param, and ignores it."""
    forward = uir.jit(lambda x, w: uir.conv2d(x, w, stride=stride, padding=padding)).trace(x, w)

    def in_jax(x: Any, w: Any) -> Any:
        return jax.lax.conv_general_dilated(x, w, [stride] * 2, [(padding, padding)] * 2)
    return Program(
        dict(x=x, w=w) | normals("y dy", *jax.eval_shape(in_jax, x, w).shape),
        uir.grad(forward, wrt=("x", "w")).text,
        torch=lambda x, w, y, dy: torch.ops.aten.convolution_backward(
            dy, x, w, None, [stride] * 2, [padding] * 2, [1, 1], False, [0, 0], 1, [True, True, False])[:2],
        jax=lambda x, w, y, dy: jax.vjp(in_jax, x, w)[1](dy))
