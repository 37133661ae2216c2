"""Extents that are formulas in free sizes. The arithmetic and the proofs are the verifier's."""
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .. import _core
from ..errors import TraceError


@dataclass(frozen=True)
class Dim:
    """A free size. -O plans for `typical`, which is by default the first value that it meets."""
    name: str
    max: int
    min: int = 1
    typical: int | None = None


class Undecided(TraceError):
    """The tracer had to know what holds at some sizes only: `a <= b`, `a == b`, or the value of `a`."""

    def __init__(self, a: "Extent", relation: Literal["<=", "==", "is"], b: "Extent" = 0) -> None:
        question = f"the value of {a}" if relation == "is" else f"whether {a} {relation} {b}"
        super().__init__(
            f"this needs {question}, which depends on a free size; narrow its Dim, or leave it fixed")
        self.a, self.relation, self.b = a, relation, b


def _arithmetic(op: Callable[[Any, Any], Any], exact: Callable[["Extent", "Extent"], "Extent"] | None = None,
                reflected: bool = False) -> Callable[["Size", Any], Any]:
    def method(size: "Size", other: Any) -> Any:
        if exact and is_extent(other):
            other = extent_of(other)
            return exact(other, size) if reflected else exact(size, other)
        return op(other, size.traced()) if reflected else op(size.traced(), other)

    return method


def _exactly(op: Callable[[Any, Any], "_core.Formula | int"]) -> Callable[["Extent", "Extent"], "Extent"]:
    return lambda a, b: wrapped(op(_formula(a), _formula(b)))


def _quotient(a: "Extent", b: "Extent") -> "Extent":
    if same(b, 0):
        raise ZeroDivisionError("division of a size by zero")
    return _exactly(_core.div)(a, b) if b > 0 else _quotient(-a, -b)


def _remainder(a: "Extent", b: "Extent") -> "Extent":
    return a - _quotient(a, b) * b


def _comparison(op: Callable[[Any, Any], Any],
                decide: Callable[["Extent", "Extent"], bool]) -> Callable[["Size", Any], Any]:
    def method(size: "Size", other: Any) -> Any:
        return decide(size, extent_of(other)) if is_extent(other) else op(size.traced(), other)

    return method


def _at_most(a: "Extent", b: "Extent") -> bool:
    if never_negative(b - a) or never_negative(a - b - 1):
        return never_negative(b - a)
    raise Undecided(a, "<=", b)


class Size:
    """An int that depends on free sizes. A comparison gives what always holds, or raises Undecided."""

    def __init__(self, formula: _core.Formula) -> None:
        self.formula = formula

    def traced(self) -> Any:
        """As a scalar of the program."""
        from .tensor import as_tensor
        return as_tensor(self)

    def fits_i32(self) -> bool:
        """Whether it always does, and so do the operands of its quotients."""
        _, terms = self.formula.parts()
        factors = [factor for _, term in terms for factor in term if not isinstance(factor, str)]
        operands = [wrapped(each) for factor in factors for each in factor[1:]]
        return (never_negative(self + 2**31) and never_negative(2**31 - 1 - self)
                and all(each.fits_i32() for each in operands if isinstance(each, Size)))

    __add__ = __radd__ = _arithmetic(operator.add, _exactly(_core.add))
    __mul__ = __rmul__ = _arithmetic(operator.mul, _exactly(_core.mul))
    __sub__ = _arithmetic(operator.sub, _exactly(_core.sub))
    __rsub__ = _arithmetic(operator.sub, _exactly(_core.sub), reflected=True)
    __floordiv__ = _arithmetic(operator.floordiv, _quotient)
    __rfloordiv__ = _arithmetic(operator.floordiv, _quotient, reflected=True)
    __mod__ = _arithmetic(operator.mod, _remainder)
    __rmod__ = _arithmetic(operator.mod, _remainder, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __rpow__ = _arithmetic(operator.pow, reflected=True)
    __le__ = _comparison(operator.le, _at_most)
    __lt__ = _comparison(operator.lt, lambda a, b: _at_most(a + 1, b))
    __ge__ = _comparison(operator.ge, lambda a, b: _at_most(b, a))
    __gt__ = _comparison(operator.gt, lambda a, b: _at_most(b + 1, a))

    def __neg__(self) -> "Size":
        return Size(_core.sub(0, self.formula))  # type: ignore[arg-type]

    def __pow__(self, exponent: Any) -> Any:
        is_fraction = isinstance(exponent, int) and exponent < 0
        return self.traced() ** (float(exponent) if is_fraction else exponent)

    def __ne__(self, other: Any) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else equal ^ True

    def __eq__(self, other: Any) -> Any:
        if not is_extent(other):
            is_numeric = isinstance(other, float) or hasattr(other, "dtype")
            return self.traced() == other if is_numeric else NotImplemented
        gap = self - other
        if isinstance(gap, int) or never_negative(gap - 1) or never_negative(-gap - 1):
            return same(gap, 0)
        raise Undecided(self, "==", extent_of(other))

    def __hash__(self) -> int:
        return hash(repr(self))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        raise Undecided(self, "is")

    def __repr__(self) -> str:
        return str(self.formula)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: object, **kwargs: object) -> Any:
        return self.traced().__array_ufunc__(ufunc, method, *inputs, **kwargs)


Extent: TypeAlias = int | Size
Shape: TypeAlias = tuple[Extent, ...]


def is_extent(value: object) -> bool:
    return isinstance(value, Size) or (hasattr(value, "__index__") and not hasattr(value, "__len__"))


def extent_of(value: Any) -> Extent:
    return value if isinstance(value, Size) else operator.index(value)


def shape_of(shape: Extent | Iterable[Extent]) -> Shape:
    return tuple(map(extent_of, shape)) if isinstance(shape, Iterable) else (extent_of(shape),)


def wrapped(formula: _core.Formula | int) -> Extent:
    return formula if isinstance(formula, int) else Size(formula)


def _formula(extent: Extent) -> _core.Formula | int:
    return extent.formula if isinstance(extent, Size) else extent


def same(a: Extent, b: Extent) -> bool:
    """Whether they are equal at every size. Unlike ==, it never raises."""
    gap = a - b
    return isinstance(gap, int) and gap == 0


def same_shape(a: Sequence[Extent], b: Sequence[Extent]) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def never_negative(extent: Extent, ranges: Mapping[str, tuple[int, int]] = {}) -> bool:
    return extent.formula.is_never_negative(ranges) if isinstance(extent, Size) else extent >= 0


def value_at(extent: Extent, sizes: Mapping[str, int]) -> int:
    if isinstance(extent, int):
        return extent
    return extent.formula.value({name: (value, value) for name, value in sizes.items()})


def sizes_in(extents: Iterable[Extent]) -> set[str]:
    return {name for extent in extents if isinstance(extent, Size) for name in extent.formula.sizes()}


def product(extents: Iterable[Extent]) -> Extent:
    factors: list[Any] = list(extents)
    return extent_of(math.prod(factors))


def clamped(value: Extent, low: Extent, high: Extent) -> Extent:
    if never_negative(value - high) or value > high:
        return high
    return low if never_negative(low - value) or value < low else value


def joint_shape(*shapes: Shape) -> Shape:
    """What the shapes broadcast to."""
    joint: list[Extent] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, extent in enumerate(shape, len(joint) - len(shape)):
            if same(joint[axis], 1):
                joint[axis] = extent
            elif not same(extent, 1) and extent != joint[axis]:
                listed = " and ".join(str(list(each)) for each in shapes)
                raise ValueError(f"the shapes {listed} do not broadcast")
    return tuple(joint)
