"""The standard library as functions, with its own names, attributes and defaults.

Outside a traced function, each compiles itself for its arguments, and runs.
"""
import inspect
from typing import Any, Generic, TypeVar, cast

import numpy as np

from . import _core
from .arrays import is_array
from .jitted import Jitted
from .trace.graph import current, is_tracing
from .trace.sizes import Size
from .trace.tensor import Tensor, as_tensor

Result = TypeVar("Result")
_FUNCTIONS = _core.standard_functions()


class Standard(Generic[Result]):
    def __init__(self, name: str, results: int = 1) -> None:
        header, self.__doc__ = _FUNCTIONS[name]
        self.__name__ = name
        self._results = results
        words = [word.lstrip("%").partition("=") for word in header.split()[1:]]
        self._defaults = {key: default for key, _, default in words if default}
        self.__signature__ = inspect.Signature([
            inspect.Parameter(key, inspect.Parameter.POSITIONAL_OR_KEYWORD,
                              default=_Spelt(default) if default else inspect.Parameter.empty)
            for key, _, default in words])
        self._jitted = Jitted(self, {}, {})

    def __call__(self, *args: object, **kwargs: object) -> Result:
        if not is_tracing():
            return cast(Result, self._jitted(*args, **kwargs))
        given = self.__signature__.bind(*args, **kwargs).arguments
        data = as_tensor(next(iter(given.values())))
        items = {key: _item(value, data) for key, value in given.items() if value is not None}
        attributes = {key: item for key, item in items.items() if key in self._defaults}
        operands = [data.value, *(item for key, item in list(items.items())[1:] if key not in attributes)]
        results = current().add_several(self._results, f"call {self.__name__}", operands, attributes)
        return cast(Result, tuple(map(Tensor, results)) if self._results > 1 else Tensor(results[0]))


class _Spelt(str):
    """A default, which shows as the source of std has it."""

    def __repr__(self) -> str:
        return str(self)


def _item(value: Any, data: Tensor) -> object:
    """A Python float that was traced gets the dtype in which std computes."""
    if isinstance(value, (list, tuple)) and all(isinstance(each, (int, np.integer, Size)) for each in value):
        return value
    if isinstance(value, np.generic) or not (is_array(value) or isinstance(value, (Tensor, list, tuple))):
        return value
    tensor = as_tensor(value)
    if tensor.is_weak:
        tensor = tensor.astype(np.float64 if data.dtype == np.float64 else np.float32)
    return tensor.value


matmul = Standard[Tensor]("matmul")
matvec = Standard[Tensor]("matvec")
linear = Standard[Tensor]("linear")

transpose = Standard[Tensor]("transpose")
merge_axes = Standard[Tensor]("merge_axes")
along = Standard[Tensor]("along")
take_along_dim = Standard[Tensor]("take_along_dim")

conv1d = Standard[Tensor]("conv1d")
conv2d = Standard[Tensor]("conv2d")
conv_transpose1d = Standard[Tensor]("conv_transpose1d")
conv_transpose2d = Standard[Tensor]("conv_transpose2d")

max_pool1d = Standard[Tensor]("max_pool1d")
max_pool2d = Standard[Tensor]("max_pool2d")
avg_pool1d = Standard[Tensor]("avg_pool1d")
avg_pool2d = Standard[Tensor]("avg_pool2d")

sum = Standard[Tensor]("sum")
mean = Standard[Tensor]("mean")
var = Standard[Tensor]("var")
softmax = Standard[Tensor]("softmax")
log_softmax = Standard[Tensor]("log_softmax")
logsumexp = Standard[Tensor]("logsumexp")

layer_norm = Standard[Tensor]("layer_norm")
rms_norm = Standard[Tensor]("rms_norm")
group_norm = Standard[Tensor]("group_norm")
batch_norm = Standard[Tensor]("batch_norm")
normalize = Standard[Tensor]("normalize")

relu = Standard[Tensor]("relu")
leaky_relu = Standard[Tensor]("leaky_relu")
elu = Standard[Tensor]("elu")
sigmoid = Standard[Tensor]("sigmoid")
softplus = Standard[Tensor]("softplus")
silu = Standard[Tensor]("silu")
gelu = Standard[Tensor]("gelu")
gelu_tanh = Standard[Tensor]("gelu_tanh")

attention = Standard[Tensor]("attention")
multi_head_attention = Standard[Tensor]("multi_head_attention")
self_attention = Standard[Tensor]("self_attention")
split_heads = Standard[Tensor]("split_heads")
merge_heads = Standard[Tensor]("merge_heads")

argmax = Standard[Tensor]("argmax")
argmin = Standard[Tensor]("argmin")
argsort = Standard[Tensor]("argsort")
sort = Standard[Tensor]("sort")
topk = Standard[tuple[Tensor, Tensor]]("topk", results=2)

resize_nearest = Standard[Tensor]("resize_nearest")
resize_bilinear = Standard[Tensor]("resize_bilinear")
resize_linear = Standard[Tensor]("resize_linear")

separable_filter = Standard[Tensor]("separable_filter")
box_blur = Standard[Tensor]("box_blur")
gaussian_blur = Standard[Tensor]("gaussian_blur")
erode = Standard[Tensor]("erode")
dilate = Standard[Tensor]("dilate")
opening = Standard[Tensor]("opening")
closing = Standard[Tensor]("closing")

rgb_to_grayscale = Standard[Tensor]("rgb_to_grayscale")
rgb_to_ycbcr = Standard[Tensor]("rgb_to_ycbcr")
ycbcr_to_rgb = Standard[Tensor]("ycbcr_to_rgb")
srgb_to_linear = Standard[Tensor]("srgb_to_linear")
linear_to_srgb = Standard[Tensor]("linear_to_srgb")

quantize = Standard[Tensor]("quantize")
dequantize = Standard[Tensor]("dequantize")
