"""NumPy's element-wise functions, where they are ops of the language or a few of them."""
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import DTYPES, DType, is_float
from ..errors import TraceError
from .sizes import joint_shape
from .tensor import Operand, Tensor, as_tensor, converted, emit, empty, implements, is_weak, joint_dtype

Unary = Callable[[Operand], Tensor]
Binary = Callable[[Operand, Operand], Tensor]
BOOL = DTYPES["bool"]


def arithmetic(op: str, *operands: Operand, dtype: DType | None = None) -> Tensor:
    """The op, on operands that are brought to one dtype. The condition of a `where` stays apart."""
    conditions = [converted(operands[0], BOOL)] if op == "where" else []
    dtype = joint_dtype(*operands[len(conditions):]) if dtype is None else dtype
    values = [converted(operand, dtype) for operand in operands[len(conditions):]]
    shape = joint_shape(*(each.shape for each in conditions + values))
    if any(each.is_empty for each in conditions + values):
        return empty(shape, BOOL if op.startswith("cmp") else dtype)
    # A number is written in place, so long as a name beside it gives it its dtype.
    numbers = [each.value.data if not each.ndim else None for each in values]
    if all(number is not None for number in numbers):
        numbers[0] = None
    written = [each if number is None else number for each, number in zip(values, numbers)]
    return emit(op, *conditions, *written)


def float_dtype(*operands: Operand) -> DType:
    dtype = joint_dtype(*operands)
    return dtype if is_float(dtype) else np.result_type(dtype, np.float16)


def as_float(operand: Operand) -> Tensor:
    return converted(operand, float_dtype(operand))


def widened(x: Tensor) -> Tensor:
    """In the dtype in which a formula of several steps is computed: f32 for halves, and f64 for integers."""
    return x.astype(np.float64 if not is_float(x.dtype) else np.float32 if x.dtype.itemsize < 4 else x.dtype)


def _on_floats(op: str, *originals: object) -> Unary:
    return implements(*originals)(lambda x: arithmetic(op, as_float(x)))


def _rounding(op: str, *originals: object) -> Unary:
    def rounded(x: Operand) -> Tensor:
        return arithmetic(op, x) if is_float(joint_dtype(x)) else as_tensor(x).copy()

    return implements(*originals)(rounded)


def _binary(op: str, on_bools: str, *originals: object) -> Binary:
    def combine(a: Operand, b: Operand) -> Tensor:
        return arithmetic(on_bools if joint_dtype(a, b) == BOOL else op, a, b)

    return implements(*originals)(combine)


def _logical(op: str, *originals: object) -> Binary:
    return implements(*originals)(lambda a, b: arithmetic(op, a, b, dtype=BOOL))


def _comparison(op: str, original: object, exchanged: bool = False) -> Binary:
    def compare(a: Operand, b: Operand) -> Tensor:
        dtype = joint_dtype(a, b)
        if dtype.kind in "iu" and any(is_weak(each) and not _holds(dtype, each) for each in (a, b)):
            dtype = DTYPES["i64" if dtype != np.uint64 else "f64"]
        a, b = (b, a) if exchanged else (a, b)
        result = arithmetic(op, a, b, dtype=dtype)
        if is_float(dtype) and all(not is_weak(each) and joint_dtype(each).kind in "iu" for each in (a, b)):
            # u64 meets a signed dtype in f64, which rounds. That only matters where neither is negative.
            return where(less(a, 0) | less(b, 0), result, arithmetic(op, a, b, dtype=DTYPES["u64"]))
        return result

    return implements(original)(compare)


def _holds(dtype: DType, number: Operand) -> bool:
    low, high = (number, number) if isinstance(number, int) else as_tensor(number).value.interval
    return bool(np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max)


sqrt, exp, expm1 = _on_floats("sqrt", np.sqrt), _on_floats("exp", np.exp), _on_floats("expm1", np.expm1)
log, log1p, tanh = _on_floats("log", np.log), _on_floats("log1p", np.log1p), _on_floats("tanh", np.tanh)
sin, cos, rint = _on_floats("sin", np.sin), _on_floats("cos", np.cos), _on_floats("round", np.rint)
erf, detach, fabs = _on_floats("erf"), _rounding("detach"), _on_floats("abs", np.fabs)
floor, ceil, trunc = _rounding("floor", np.floor), _rounding("ceil", np.ceil), _rounding("trunc", np.trunc)

add, multiply = _binary("add", "or", np.add), _binary("mul", "and", np.multiply)
subtract = _binary("sub", "sub", np.subtract)
maximum, minimum = _binary("max", "or", np.maximum), _binary("min", "and", np.minimum)
bitwise_and, bitwise_or = _binary("and", "and", np.bitwise_and), _binary("or", "or", np.bitwise_or)
bitwise_xor = _binary("xor", "xor", np.bitwise_xor)
logical_and, logical_or = _logical("and", np.logical_and), _logical("or", np.logical_or)
logical_xor = _logical("xor", np.logical_xor)
equal, not_equal = _comparison("cmpeq", np.equal), _comparison("cmpne", np.not_equal)
less, less_equal = _comparison("cmplt", np.less), _comparison("cmple", np.less_equal)
greater, greater_equal = _comparison("cmplt", np.greater, True), _comparison("cmple", np.greater_equal, True)


@implements(np.where)
def where(condition: Operand, x: Operand, y: Operand) -> Tensor:
    return arithmetic("where", condition, x, y)


def fma(a: Operand, b: Operand, c: Operand) -> Tensor:
    """a * b + c, with one rounding."""
    return arithmetic("fma", a, b, c, dtype=float_dtype(a, b, c))


@implements(np.divide)
def divide(a: Operand, b: Operand) -> Tensor:
    dtype = joint_dtype(a, b)
    return arithmetic("div", a, b, dtype=dtype if is_float(dtype) else DTYPES["f64"])


@implements(np.arctan2)
def arctan2(y: Operand, x: Operand) -> Tensor:
    return arithmetic("atan2", y, x, dtype=float_dtype(y, x))


@implements(np.negative)
def negative(x: Operand) -> Tensor:
    return arithmetic("neg", x)


@implements(np.positive, np.copy)
def positive(x: Operand) -> Tensor:
    return as_tensor(x).copy()


@implements(np.astype)
def astype(x: Operand, dtype: Any) -> Tensor:
    return as_tensor(x).astype(dtype)


@implements(np.absolute)
def absolute(x: Operand) -> Tensor:
    return positive(x) if joint_dtype(x).kind in "bu" else arithmetic("abs", x)


@implements(np.invert)
def invert(x: Operand) -> Tensor:
    return arithmetic("not", x)


@implements(np.logical_not)
def logical_not(x: Operand) -> Tensor:
    return arithmetic("not", x, dtype=BOOL)


@implements(np.square)
def square(x: Operand) -> Tensor:
    x = as_tensor(x)
    return x * x


@implements(np.reciprocal)
def reciprocal(x: Operand) -> Tensor:
    return arithmetic("div", 1, x)


@implements(np.round, np.around)
def round(a: Operand, decimals: int = 0) -> Tensor:
    if not is_float(joint_dtype(a)):
        return positive(a) if decimals >= 0 else round(as_float(a), decimals).astype(joint_dtype(a))
    if decimals == 0:
        return rint(a)
    scale = 10.0 ** abs(decimals)
    return rint(multiply(a, scale)) / scale if decimals > 0 else rint(divide(a, scale)) * scale


@implements(np.clip)
def clip(a: Operand, a_min: "Operand | None" = None, a_max: "Operand | None" = None, *,
         min: "Operand | None" = None, max: "Operand | None" = None) -> Tensor:
    """On a limit, the whole gradient goes to `a`."""
    low, high = a_min if min is None else min, a_max if max is None else max
    dtype = joint_dtype(*(each for each in (a, low, high) if each is not None))
    least, most = extremes(dtype)
    if dtype.kind in "iu":  # a Python int may lie beyond the dtype
        low, high = (sorted([least, each, most])[1] if isinstance(each, int) else each
                     for each in (low, high))
    return arithmetic("clamp", a, least if low is None else low, most if high is None else high, dtype=dtype)


def extremes(dtype: DType) -> tuple[float, float]:
    if dtype == BOOL:
        return False, True
    return (-np.inf, np.inf) if is_float(dtype) else (np.iinfo(dtype).min, np.iinfo(dtype).max)


@implements(np.sign)
def sign(x: Operand) -> Tensor:
    x = detach(x)
    return where(x > 0, 1, where(x < 0, -1, x) if x.dtype.kind != "u" else x)


@implements(np.isnan)
def isnan(x: Operand) -> Tensor:
    x = as_tensor(x)
    return not_equal(x, x)


@implements(np.isinf)
def isinf(x: Operand) -> Tensor:
    return equal(fabs(x), np.inf)


@implements(np.isfinite)
def isfinite(x: Operand) -> Tensor:
    return fabs(x) < np.inf


@implements(np.signbit)
def signbit(x: Operand) -> Tensor:
    x = detach(as_float(x))
    return (x < 0) | (1 / x < 0)


@implements(np.copysign)
def copysign(x: Operand, y: Operand) -> Tensor:
    magnitude = absolute(converted(x, float_dtype(x, y)))
    return where(signbit(y), -magnitude, magnitude)


@implements(np.fmax)
def fmax(a: Operand, b: Operand) -> Tensor:
    return where(isnan(a), b, where(isnan(b), a, maximum(a, b)))


@implements(np.fmin)
def fmin(a: Operand, b: Operand) -> Tensor:
    return where(isnan(a), b, where(isnan(b), a, minimum(a, b)))


def _shifted(op: str, x: Operand, count: Operand) -> Tensor:
    """The language takes a count modulo the width, and NumPy shifts everything out."""
    dtype = joint_dtype(x, count)
    if dtype.kind not in "iu":
        raise TraceError(f"only integers can be shifted, and not {dtype}")
    count, last = converted(count, dtype), 8 * dtype.itemsize - 1
    shifted = arithmetic(op, x, count)
    if 0 <= count.value.interval[0] and count.value.interval[1] <= last:
        return shifted
    emptied = arithmetic(op, x, last, dtype=dtype) if (op, dtype.kind) == ("shr", "i") else 0
    return where((count >= 0) & (count <= last), shifted, emptied)


@implements(np.left_shift)
def left_shift(x: Operand, count: Operand) -> Tensor:
    return _shifted("shl", x, count)


@implements(np.right_shift)
def right_shift(x: Operand, count: Operand) -> Tensor:
    return _shifted("shr", x, count)
