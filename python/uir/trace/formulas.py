"""NumPy's element-wise functions that the language has no op for, written so that they do not cancel."""
import functools
import math
from collections.abc import Callable

import numpy as np

from ..arrays import DTYPES, is_float
from .elementwise import (Unary, absolute, arctan2, arithmetic, as_float, copysign, cos, detach, exp, expm1,
                          float_dtype, fma, isfinite, isinf, log, log1p, maximum, minimum, rint, signbit, sin,
                          sqrt, trunc, where, widened)
from .tensor import Operand, Tensor, as_tensor, constant, converted, implements, joint_dtype

LN2 = 0.6931471805599453
F64 = DTYPES["f64"]


def _formula(original: object) -> Callable[[Callable[[Tensor], Tensor]], Unary]:
    def decorate(formula: Callable[[Tensor], Tensor]) -> Unary:
        @functools.wraps(formula)
        def function(x: Operand) -> Tensor:
            x = as_float(x)
            return formula(widened(x)).astype(x.dtype)

        return implements(original)(function)

    return decorate


def _odd(x: Tensor, of_magnitude: Callable[[Tensor], Tensor]) -> Tensor:
    """abs would lose the slope at 0."""
    is_negative = signbit(x)
    result = of_magnitude(where(is_negative, -x, x))
    return where(is_negative, -result, result)


@_formula(np.tan)
def tan(x: Tensor) -> Tensor:
    return sin(x) / cos(x)


@_formula(np.arctan)
def arctan(x: Tensor) -> Tensor:
    return arctan2(x, 1)


@_formula(np.arcsin)
def arcsin(x: Tensor) -> Tensor:
    return arctan2(x, sqrt((1 - x) * (1 + x)))


@_formula(np.arccos)
def arccos(x: Tensor) -> Tensor:
    return arctan2(sqrt((1 - x) * (1 + x)), x)


def _half_exp(x: Tensor) -> Tensor:
    """exp(x) / 2, which is finite for a little longer than exp(x)."""
    root = exp(x * 0.5)
    return root * 0.5 * root


@_formula(np.sinh)
def sinh(x: Tensor) -> Tensor:
    return _odd(x, lambda a: where(a < 20, (expm1(a) - expm1(-a)) * 0.5, _half_exp(a)))


@_formula(np.cosh)
def cosh(x: Tensor) -> Tensor:
    return _half_exp(x) + _half_exp(-x)


@_formula(np.arcsinh)
def arcsinh(x: Tensor) -> Tensor:
    return _odd(x, lambda a: where(a < 1e9, log1p(a + a * a / (1 + sqrt(1 + a * a))), log(a) + LN2))


@_formula(np.arccosh)
def arccosh(x: Tensor) -> Tensor:
    return where(x < 1e9, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)), log(x) + LN2)


@_formula(np.arctanh)
def arctanh(x: Tensor) -> Tensor:
    return (log1p(x) - log1p(-x)) * 0.5


@_formula(np.exp2)
def exp2(x: Tensor) -> Tensor:
    return arithmetic("pow", 2, x)


def _logarithm(x: Tensor, base: int, log_of_base: float) -> Tensor:
    """It is whole at the powers of the base, since people take its floor."""
    near = log(x.astype(F64)) / log_of_base
    whole = rint(near)
    is_power = isfinite(near) & (absolute(arithmetic("pow", base, whole) - x) <= x.astype(F64) * 2.0**-52)
    return where(is_power, near + detach(whole - near), near).astype(x.dtype)


@_formula(np.log2)
def log2(x: Tensor) -> Tensor:
    return _logarithm(x, 2, LN2)


@_formula(np.log10)
def log10(x: Tensor) -> Tensor:
    return _logarithm(x, 10, 2.302585092994046)


@implements(np.hypot)
def hypot(a: Operand, b: Operand) -> Tensor:
    a, b = (converted(each, float_dtype(a, b)) for each in (a, b))
    larger = detach(maximum(absolute(a), absolute(b)))
    scale = where((larger > 0) & isfinite(larger), larger, 1)
    across, down = a / scale, b / scale
    return where(isinf(a) | isinf(b), np.inf, scale * sqrt(across * across + down * down))


@implements(np.logaddexp)
def logaddexp(a: Operand, b: Operand) -> Tensor:
    dtype = float_dtype(a, b)
    a, b = (widened(converted(each, dtype)) for each in (a, b))
    larger = maximum(a, b)
    return where(isinf(larger), larger, larger + log1p(exp(minimum(a, b) - larger))).astype(dtype)


@implements(np.power)
def power(x: Operand, exponent: Operand) -> Tensor:
    """An integer to a negative power is truncated, as a quotient is."""
    dtype = joint_dtype(x, exponent)
    x, exponent = converted(x, dtype), converted(exponent, dtype)
    number = exponent.value.data.item() if exponent.value.data is not None and not exponent.ndim else None
    if number in (1, 2) or (number == 3 and dtype.itemsize >= 4):
        return functools.reduce(Tensor.__mul__, [x] * int(number)).copy()
    if is_float(dtype):
        return sqrt(x) if number == 0.5 else arithmetic("pow", x, exponent)
    low, high = exponent.value.interval
    result, square = constant(1, dtype), x
    for bit in range(8 * dtype.itemsize if dtype == np.uint64 else max(high.bit_length(), 1)):
        result = where(((exponent >> bit) & 1).astype(bool), result * square, result)
        square = square * square
    return where((exponent < 0) & (absolute(x) != 1), 0, result) if low < 0 else result


def _float_remainder(a: Tensor, b: Tensor) -> Tensor:
    """Of a >= 0 by |b|, exactly. Each step takes off up to 50 bits of the quotient, which an f64 holds."""
    spread = 2100 if a.dtype == F64 else 280
    rest, divisors = a.astype(F64), [absolute(b.astype(F64))]
    while 50 * len(divisors) < spread:
        divisors.append(divisors[-1] * 2.0**50)
    for divisor in reversed(divisors):
        lowered = fma(-trunc(rest / divisor), divisor, rest)
        rest = where(rest < divisor, rest, where(lowered < 0, lowered + divisor, lowered))
    return rest.astype(a.dtype)


@implements(np.fmod)
def fmod(a: Operand, b: Operand) -> Tensor:
    a, b = (converted(each, joint_dtype(a, b)) for each in (a, b))
    if is_float(a.dtype):
        return _odd(a, functools.partial(_float_remainder, b=b))
    rest = arithmetic("mod", a, b)
    return rest if b.value.interval[0] > 0 else where(b == 0, 0, rest)


def _falls_short(rest: Tensor, b: Tensor) -> Tensor:
    """Whether the truncated quotient is above the floor."""
    return (rest != 0) & ((rest < 0) != (b < 0))


def _never_negative(*operands: Tensor) -> bool:
    return all(not is_float(each.dtype) and each.value.interval[0] >= 0 for each in operands)


@implements(np.remainder)
def remainder(a: Operand, b: Operand) -> Tensor:
    a, b = (converted(each, joint_dtype(a, b)) for each in (a, b))
    rest = fmod(a, b)
    if _never_negative(a, b):
        return rest
    rest = where(_falls_short(rest, b), rest + b, rest)
    if not is_float(a.dtype):
        return rest
    # A zero takes the sign of b, and keeps its slope.
    return where(rest == 0, copysign(0, b) - (detach(rest) - rest), rest)


@implements(np.floor_divide)
def floor_divide(a: Operand, b: Operand) -> Tensor:
    a, b = (converted(each, joint_dtype(a, b)) for each in (a, b))
    if _never_negative(a, b):
        return arithmetic("div", a, b)
    rest = fmod(a, b)
    quotient = rint((a - rest) / b) if is_float(a.dtype) else arithmetic("div", a, b)
    floored = where(_falls_short(rest, b), quotient - 1, quotient)
    return detach(where(b == 0, a / b, floored)) if is_float(a.dtype) else floored


@implements(np.deg2rad, np.radians)
def deg2rad(x: Operand) -> Tensor:
    return as_float(x) * (math.pi / 180)


@implements(np.rad2deg, np.degrees)
def rad2deg(x: Operand) -> Tensor:
    return as_float(as_tensor(x)) * (180 / math.pi)
