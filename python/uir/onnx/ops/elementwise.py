"""Arithmetic, comparisons and casts."""
import functools
from collections.abc import Callable

import numpy as np

from ...arrays import is_float
from ...trace import elementwise as each
from ...trace import formulas
from ...trace.tensor import Tensor, emit
from ..files import dtype_for
from ..registry import operator, require

_SAME_AS_NUMPY: dict[str, Callable[..., Tensor]] = {
    "Abs": each.absolute, "Neg": each.negative, "Sign": each.sign,
    "Sqrt": each.sqrt, "Reciprocal": each.reciprocal,
    "Floor": each.floor, "Ceil": each.ceil, "Round": each.round,
    "Exp": each.exp, "Expm1": each.expm1, "Log": each.log, "Log1p": each.log1p,
    "Sin": each.sin, "Cos": each.cos, "Tan": formulas.tan,
    "Asin": formulas.arcsin, "Acos": formulas.arccos, "Atan": formulas.arctan,
    "Sinh": formulas.sinh, "Cosh": formulas.cosh, "Tanh": each.tanh,
    "Asinh": formulas.arcsinh, "Acosh": formulas.arccosh, "Atanh": formulas.arctanh,
    "Add": each.add, "Sub": each.subtract, "Mul": each.multiply,
    "Not": each.logical_not, "And": each.logical_and, "Or": each.logical_or, "Xor": each.logical_xor,
    "BitwiseNot": each.invert, "BitwiseAnd": each.bitwise_and,
    "BitwiseOr": each.bitwise_or, "BitwiseXor": each.bitwise_xor,
    "Less": each.less, "LessOrEqual": each.less_equal,
    "Greater": each.greater, "GreaterOrEqual": each.greater_equal,
    "Equal": each.equal, "IsNaN": each.isnan, "Where": each.where,
}
for _name, _function in _SAME_AS_NUMPY.items():
    operator(_name)(_function)
operator("Sum")(lambda *inputs: functools.reduce(each.add, inputs))
operator("Max")(lambda *inputs: functools.reduce(each.maximum, inputs))
operator("Min")(lambda *inputs: functools.reduce(each.minimum, inputs))


@operator("Mean")
def mean(*inputs: Tensor) -> Tensor:
    return functools.reduce(Tensor.__add__, inputs) / len(inputs)


@operator("Div")
def div(a: Tensor, b: Tensor) -> Tensor:
    return each.arithmetic("div", a, b)


@operator("Mod")
def mod(a: Tensor, b: Tensor, *, fmod: int = 0) -> Tensor:
    return formulas.fmod(a, b) if fmod else formulas.remainder(a, b)


@operator("Pow")
def power(x: Tensor, exponent: Tensor) -> Tensor:
    if is_float(x.dtype) and exponent.value.data is not None and not exponent.ndim:
        return formulas.power(x, float(exponent.value.data))
    return formulas.power(x, exponent).astype(x.dtype)


@operator("Erf")
def erf(x: Tensor) -> Tensor:
    return each.erf(x).astype(x.dtype)


@operator("IsInf")
def is_inf(x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    return each.isinf(x) & each.where(x < 0, bool(detect_negative), bool(detect_positive))


@operator("BitShift")
def bit_shift(x: Tensor, count: Tensor, *, direction: str) -> Tensor:
    require(direction, "direction", "LEFT", "RIGHT")
    return x << count if direction == "LEFT" else x >> count


@operator("Clip")
def clip(x: Tensor, low: Tensor | None = None, high: Tensor | None = None, *, min: float | None = None,
         max: float | None = None) -> Tensor:
    return each.clip(x, min if low is None else low, max if high is None else high)


@operator("Cast")
def cast(x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    """The last two are only for floats of 8 bits."""
    return x.astype(dtype_for(to))


@operator("CastLike")
def cast_like(x: Tensor, model: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return x.astype(model.dtype)


@operator("BitCast")
def bit_cast(x: Tensor, *, to: int) -> Tensor:
    x, dtype = x.astype(np.uint8) if x.dtype == bool else x, dtype_for(to)
    return x.astype(dtype) if dtype in (x.dtype, bool) or x.is_empty else emit("bitcast", x, dtype=dtype)
