"""Linear quantization, and products of quantized integers."""
from collections.abc import Sequence

import numpy as np

from ... import std
from ...trace.elementwise import maximum, minimum, rint, where
from ...trace.shaping import along, part
from ...trace.sizes import same
from ...trace.tensor import Tensor
from ..files import dtype_for
from ..registry import operator
from .sliding import Ints, conv


def _spread(x: Tensor, parameter: Tensor, axis: int, block_size: int) -> Tensor:
    """A scale or a zero point, as it broadcasts to x."""
    if block_size:
        return part(parameter.repeat(block_size, axis), axis, 0, x.shape[axis])
    return parameter.reshape(()) if same(parameter.size, 1) else along(parameter, axis, x.ndim)


def _for_std(x: Tensor, scale: Tensor, block_size: int) -> bool:
    return not (block_size or x.is_empty or not x.ndim or scale.dtype != np.float32)


@operator("QuantizeLinear")
def quantize(x: Tensor, scale: Tensor, zero: Tensor | None = None, *, axis: int = 1, block_size: int = 0,
             output_dtype: int = 0, precision: int = 0, saturate: int = 1) -> Tensor:
    dtype = dtype_for(output_dtype) if output_dtype else np.dtype(np.uint8)
    dtype = dtype if zero is None else zero.dtype
    if _for_std(x, scale, block_size) and not precision:
        return std.quantize(x, scale, 0 if zero is None else zero, dtype=dtype,
                            axis=0 if same(scale.size, 1) else axis)
    working = dtype_for(precision) if precision else scale.dtype
    steps = rint(x.astype(working) / _spread(x, scale, axis, block_size).astype(working)).astype(np.float32)
    if zero is not None:
        steps = steps + _spread(x, zero, axis, block_size).astype(np.float32)
    return steps.astype(dtype)


@operator("DequantizeLinear")
def dequantize(x: Tensor, scale: Tensor, zero: Tensor | None = None, *, axis: int = 1, block_size: int = 0,
               output_dtype: int = 0) -> Tensor:
    dtype = dtype_for(output_dtype) if output_dtype else scale.dtype
    if _for_std(x, scale, block_size):
        return std.dequantize(x, scale, 0 if zero is None else zero, dtype=dtype,
                              axis=0 if same(scale.size, 1) else axis)
    steps = _centred(x, None if zero is None else _spread(x, zero, axis, block_size))
    return (steps.astype(np.float32) * _spread(x, scale, axis, block_size).astype(np.float32)).astype(dtype)


@operator("DynamicQuantizeLinear")
def dynamic_quantize(x: Tensor) -> list[Tensor]:
    low, high = minimum(x.min(), 0), maximum(x.max(), 0)
    scale = where(high == low, 1, (high - low) / 255)
    zero = rint(-low / scale).astype(np.uint8)
    return [quantize(x, scale, zero), scale, zero]


def _centred(x: Tensor, zero: Tensor | None) -> Tensor:
    return x.astype(np.int32) if zero is None else x.astype(np.int32) - zero.astype(np.int32)


def _for_rows(parameter: Tensor) -> Tensor:
    return parameter[:, None] if parameter.ndim == 1 and not same(parameter.size, 1) else parameter


def _requantized(total: Tensor, scales: Sequence[Tensor], zero: Tensor) -> Tensor:
    a, b, y = (each.astype(np.float32) for each in scales)
    return (rint(total.astype(np.float32) * (a * b / y)) + zero.astype(np.float32)).astype(zero.dtype)


@operator("MatMulInteger")
def matmul_integer(a: Tensor, b: Tensor, a_zero: Tensor | None = None,
                   b_zero: Tensor | None = None) -> Tensor:
    return _centred(a, None if a_zero is None else _for_rows(a_zero)) @ _centred(b, b_zero)


@operator("QLinearMatMul")
def quantized_matmul(a: Tensor, a_scale: Tensor, a_zero: Tensor, b: Tensor, b_scale: Tensor, b_zero: Tensor,
                     y_scale: Tensor, y_zero: Tensor) -> Tensor:
    return _requantized(matmul_integer(a, b, a_zero, b_zero), [_for_rows(a_scale), b_scale, y_scale], y_zero)


@operator("ConvInteger")
def conv_integer(x: Tensor, weight: Tensor, x_zero: Tensor | None = None, weight_zero: Tensor | None = None,
                 *, auto_pad: str = "NOTSET", dilations: Ints = (), group: int = 1, kernel_shape: Ints = (),
                 pads: Ints = (), strides: Ints = ()) -> Tensor:
    weight = _centred(weight, None if weight_zero is None else _spread(weight, weight_zero, 0, 0))
    return conv(_centred(x, x_zero), weight, auto_pad=auto_pad, dilations=dilations, group=group, pads=pads,
                strides=strides)


@operator("QLinearConv")
def quantized_conv(x: Tensor, x_scale: Tensor, x_zero: Tensor, weight: Tensor, weight_scale: Tensor,
                   weight_zero: Tensor, y_scale: Tensor, y_zero: Tensor, bias: Tensor | None = None, *,
                   auto_pad: str = "NOTSET", dilations: Ints = (), group: int = 1, kernel_shape: Ints = (),
                   pads: Ints = (), strides: Ints = ()) -> Tensor:
    total = conv_integer(x, weight, x_zero, weight_zero, auto_pad=auto_pad, dilations=dilations, group=group,
                         pads=pads, strides=strides)
    total = total if bias is None else total + along(bias, 1, x.ndim)
    return _requantized(total, [x_scale, _spread(total, weight_scale, 1, 0), y_scale], y_zero)
