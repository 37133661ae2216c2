"""What a traced function gets in the place of an array. Its operators and methods are NumPy's functions."""
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import DTYPES, Array, DType, adopted, as_numpy, dtype_name, is_array, is_float
from ..errors import TraceError
from .graph import Value, current
from .sizes import Extent, Shape, Size, product, same

Function = TypeVar("Function", bound=Callable[..., Any])
Operand: TypeAlias = "Tensor | Array | np.generic | Size | float"
Binary: TypeAlias = Callable[["Tensor", Operand], "Tensor"]

# NumPy's functions and ufuncs, each with what stands for it in a trace.
_IMPLEMENTED: dict[object, Callable[..., Any]] = {}


def implements(*originals: object) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _IMPLEMENTED.update(dict.fromkeys(originals, function))
        return function

    return register


def _apply(original: object, *operands: object, **options: object) -> "Tensor":
    result: Tensor = _IMPLEMENTED[original](*operands, **options)
    return result


def _operator(ufunc: np.ufunc, reflected: bool = False) -> Binary:
    def method(tensor: "Tensor", other: Operand) -> "Tensor":
        are_numbers = is_weak(tensor) and is_weak(other)
        if are_numbers and tensor.dtype == bool and ufunc in (np.add, np.subtract):  # True + True is 2
            tensor = tensor.astype(np.int64)
        result = _apply(ufunc, other, tensor) if reflected else _apply(ufunc, tensor, other)
        return Tensor(result.value, are_numbers)

    return method


def _in_place(ufunc: np.ufunc) -> Binary:
    def method(tensor: "Tensor", other: Operand) -> "Tensor":
        result = _operator(ufunc)(tensor, other)
        if tensor.is_scalar:
            return result
        if result.ndim > tensor.ndim:
            raise ValueError(f"the result is {result!r}, which cannot be written into {tensor!r}")
        if not np.can_cast(result.dtype, tensor.dtype, "same_kind") and not is_float(tensor.dtype):
            raise TraceError(f"the result is {result.dtype}, which cannot be written into {tensor.dtype}")
        tensor[...] = result
        return tensor

    return method


def _operators(ufunc: np.ufunc) -> tuple[Binary, Binary, Binary]:
    return _operator(ufunc), _operator(ufunc, reflected=True), _in_place(ufunc)


def _method(original: object) -> Callable[..., "Tensor"]:
    return lambda *operands, **options: operands[0].__array_function__(original, (), operands, options)


def _unary(ufunc: np.ufunc) -> Callable[["Tensor"], "Tensor"]:
    return lambda tensor: Tensor(_apply(ufunc, tensor).value, tensor.is_weak)


class Tensor:
    """An array whose dtype and shape are known, and whose elements are not."""

    def __init__(self, value: Value, is_weak: bool = False) -> None:
        self._value = value
        self.is_weak = is_weak  # it stands for a Python number, so it takes the dtype of what it meets
        self.is_given = False   # its memory is the caller's
        self.is_scalar = not value.shape  # like NumPy's scalars, it is replaced by += and not changed
        self._view: tuple[Tensor, Value, Any] | None = None  # the base, its value then, and any key

    def view_of(self, base: "Tensor", key: object = None) -> "Tensor":
        """The same elements, as what NumPy would make a view of `base`."""
        view = Tensor(self.value)
        view._view = (base, base.value, key)
        return view

    @property
    def value(self) -> Value:
        if self._view and self._view[0].value is not self._view[1]:
            raise TraceError("this is a view of an array that has been changed in place since; take the view "
                             "again, or .copy() it before the change")
        return self._value

    @property
    def dtype(self) -> DType:
        return self._value.dtype

    @property
    def shape(self) -> Shape:
        return self._value.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Extent:
        return product(self.shape)

    @property
    def is_empty(self) -> bool:
        return self._value.statement is None

    @property
    def T(self) -> "Tensor":
        return _apply(np.transpose, self)

    @property
    def mT(self) -> "Tensor":
        return _apply(np.swapaxes, self, -1, -2)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> "Tensor":
        """A float saturates as it becomes an integer."""
        wanted = DTYPES[dtype_name(dtype)]
        if wanted == self.dtype and not copy:
            return self
        if self.is_empty:
            return empty(self.shape, wanted)
        return self.copy() if wanted == self.dtype else emit("cast", self, dtype=wanted)

    def copy(self) -> "Tensor":
        return Tensor(self.value)

    def reshape(self, *shape: Any) -> "Tensor":
        return _apply(np.reshape, self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> "Tensor":
        return _apply(np.transpose, self, (axes[0] if len(axes) == 1 else axes) if axes else None)

    def flatten(self) -> "Tensor":
        return self.reshape(-1).copy()

    def __getitem__(self, key: Any) -> "Tensor":
        return _apply(np.ndarray.__getitem__, self, key)

    def __setitem__(self, key: Any, values: Operand) -> None:
        if self.is_given:
            raise TraceError("a traced function cannot change an array that it was given; "
                             "change a .copy() of it, and return that")
        changed = _apply(np.ndarray.__setitem__, self.copy(), key, values)
        if self._view:
            base, _, own_key = self._view
            if own_key is None:
                raise TraceError("only a slice can be written through; change a .copy() of this view")
            base[own_key] = changed
            self._view = (base, base.value, own_key)
        self._value = changed.value

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of an array of rank 0")
        return int(self.shape[0])

    def __iter__(self) -> Iterator["Tensor"]:
        if not self.ndim:  # it was given as an axis or a shape
            self._unknown()
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<uir.Tensor {dtype_name(self.dtype)}{list(self.shape)}>"

    def __bool__(self) -> NoReturn:
        raise TraceError(f"Python cannot branch on {self!r}, whose value is not known until the kernel runs; "
                         "use np.where, with &, | and ~ for conditions")

    def _unknown(self, *args: object, **kwargs: object) -> NoReturn:
        raise TraceError(f"the elements of {self!r} are not known until the kernel runs, so it cannot become "
                         "a Python number or a NumPy array; use NumPy's or uir's functions on it")

    __float__ = __int__ = __index__ = __array__ = item = tolist = _unknown

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> Any:
        if "out" in options:
            raise TraceError("a traced value cannot be written into a NumPy array; "
                             "write a = a + b for a += b, or start from uir.zeros")
        if method != "__call__":
            raise TraceError(f"uir cannot trace np.{ufunc.__name__}.{method}")
        return self.__array_function__(ufunc, (), inputs, options)

    def __array_function__(self, original: Any, types: object, args: tuple[object, ...], kwargs: Any) -> Any:
        if original not in _IMPLEMENTED:
            raise TraceError(f"uir cannot trace np.{original.__name__}")
        try:
            inspect.signature(_IMPLEMENTED[original]).bind(*args, **kwargs)
        except TypeError as error:
            raise TraceError(
                f"uir cannot trace np.{original.__name__} with these arguments: {error}") from None
        return _IMPLEMENTED[original](*args, **kwargs)

    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operators(np.matmul)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(np.right_shift)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    sum, prod, mean, var = _method(np.sum), _method(np.prod), _method(np.mean), _method(np.var)
    max, min, any, all = _method(np.max), _method(np.min), _method(np.any), _method(np.all)
    argmax, argmin, argsort = _method(np.argmax), _method(np.argmin), _method(np.argsort)
    cumsum, cumprod, std, dot = _method(np.cumsum), _method(np.cumprod), _method(np.std), _method(np.dot)
    ravel, squeeze, swapaxes = _method(np.ravel), _method(np.squeeze), _method(np.swapaxes)
    clip, round, take, repeat = _method(np.clip), _method(np.round), _method(np.take), _method(np.repeat)
    diagonal, trace = _method(np.diagonal), _method(np.trace)


def emit(op: str, /, *operands: object, **attributes: Any) -> Tensor:
    """Adds a statement."""
    listed = {key: plain(item) for key, item in attributes.items()}
    return Tensor(current().add_several(1, op, list(map(plain, operands)), listed)[0])


def plain(item: object) -> object:
    return item.value if isinstance(item, Tensor) else item


def empty(shape: Shape, dtype: DType) -> Tensor:
    return Tensor(Value(current(), dtype, shape))


def has_elements(shape: Shape) -> bool:
    return not any([same(extent, 0) or extent == 0 for extent in shape])


def constant(array: object, dtype: DTypeLike | None = None) -> Tensor:
    """Of elements that never change."""
    return Tensor(current().constant(np.asarray(array, dtype)))


def is_weak(operand: object) -> bool:
    return operand.is_weak if isinstance(operand, Tensor) else type(operand) in (bool, int, float, Size)


def _elements(array: object) -> Array:
    return as_numpy(adopted(array, "a captured value"))


def as_tensor(operand: Any) -> Tensor:
    if isinstance(operand, Tensor):
        return operand
    if isinstance(operand, Size):
        return Tensor(converted(operand, DTYPES["i64"]).value, is_weak=True)
    if isinstance(operand, (list, tuple)) and any(isinstance(item, (Tensor, Size)) for item in operand):
        return _apply(np.stack, operand)
    if is_array(operand) and not isinstance(operand, np.generic):
        captured = Tensor(current().captured(operand, _elements(operand)))
        captured.is_given = True
        return captured
    return Tensor(constant(np.array(adopted(operand, "an operand"))).value, is_weak(operand))


def joint_dtype(*operands: Any) -> DType:
    """By NumPy's rules, under which a Python number adapts to an array of its kind or a wider kind."""
    typed = [each if hasattr(each, "dtype") or type(each) in (bool, int, float) else as_tensor(each)
             for each in operands]
    dtypes = [_elements(each).dtype if is_array(each) else np.dtype(getattr(each, "dtype", type(each)))
              for each in typed]
    strong = [dtype for dtype, each in zip(dtypes, typed) if not is_weak(each)]
    joint = np.result_type(*strong or dtypes)
    if is_float(joint):
        return joint
    numbers = [np.zeros((), dtype).item() for dtype, each in zip(dtypes, typed) if is_weak(each)]
    return np.result_type(joint, *numbers)


def converted(operand: Any, dtype: DType) -> Tensor:
    if type(operand) in (bool, int, float):
        with np.errstate(over="ignore"):
            return constant(operand, dtype)
    if isinstance(operand, Size):
        return Tensor(current().number(operand)).astype(dtype)
    return as_tensor(operand).astype(dtype)
