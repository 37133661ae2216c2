"""Arrays of NumPy, PyTorch and JAX: their dtypes, copies of those that a call cannot borrow, and results."""
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from .errors import UsageError

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
DTYPES: dict[str, DType] = {
    "bool": np.dtype(bool), "bf16": BFLOAT16,
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iuf" for size in (1, 2, 4, 8)
       if (kind, size) != ("f", 1)}}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def dtype_name(dtype: DTypeLike) -> str:
    name = _NAMES.get(np.dtype(dtype))
    if name is None:
        raise UsageError(f"the language has no dtype for {np.dtype(dtype)}")
    return name


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f" or dtype == BFLOAT16


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_jax(value: object) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array)


def is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__") or isinstance(value, np.generic)


def type_of(array: object) -> tuple[DType, tuple[int, ...]]:
    """Of an array that `adopted` has given."""
    described = _core.describe(array)
    assert described is not None
    return DTYPES[described[0]], described[1]


def adopted(value: Any, name: str, dtype: DType | None = None, stored: bool = False) -> Any:
    """The value, or a copy of it that a call can take. Lists and numbers take the dtype, if one is given."""
    if isinstance(value, np.ma.MaskedArray):
        raise UsageError(
            f"the array for {name} has a mask, which a kernel would not see; pass .filled(value)")
    if _core.describe(value):
        return value
    if is_torch(value):
        if value.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise UsageError(f"the tensor for {name} requires a gradient, which this call would lose; "
                             "call through uir.torch.function, or pass .detach()")
        array = value.detach() if stored else value.detach().resolve_neg()
    elif stored:
        array = value
    elif isinstance(value, (np.ndarray, np.generic)):
        array = np.array(value, value.dtype.newbyteorder("=") if value.dtype.kind in "iuf" else None)
    else:
        array = value if is_array(value) else _from_numbers(value, name, dtype)
    if _core.describe(array):
        return array
    if not is_array(array):
        raise UsageError(
            f"the program stores to {name}, so it needs an array, and not a {type(value).__name__}")
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] != 1:
        raise UsageError(
            f"the array for {name} is on {getattr(array, 'device', 'a device')}, and not on the host")
    raise UsageError(
        f"the array for {name}, of {array.dtype}, cannot be used: it needs a dtype that the language "
        "has, aligned and in this machine's byte order")


def _from_numbers(value: object, name: str, dtype: DType | None) -> Array:
    try:
        given = np.array(value)
    except ValueError as error:
        raise UsageError(f"the rows of the list for {name} differ in length") from error
    if given.dtype.kind not in "biuf":
        raise UsageError(
            f"{name} needs an array, a list of numbers or a number, and not a {type(value).__name__}")
    if dtype is None:
        return given
    with np.errstate(all="ignore"):
        converted = given.astype(dtype)
    if not is_float(dtype) and (lost := given[converted != given]).size:
        raise UsageError(f"{name} is {dtype_name(dtype)}, which cannot hold {lost[0]}")
    return converted


def as_numpy(array: Any) -> Array:
    """A view of an array that `adopted` has given."""
    if is_torch(array) and type_of(array)[0] == BFLOAT16:
        return np.asarray(array.view(sys.modules["torch"].int16)).view(BFLOAT16)
    return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)


def to_torch(array: Array) -> Any:
    torch = sys.modules["torch"]
    if array.dtype == BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _to_jax(array: Array) -> Any:
    """JAX would cut 64 bits to 32 unless it is told otherwise, so such a result stays NumPy's."""
    jax = sys.modules["jax"]
    return jax.device_put(array) if jax.dtypes.canonicalize_dtype(array.dtype) == array.dtype else array


def converter_like(arguments: Sequence[object]) -> Callable[[Array], Any] | None:
    """What makes a result an array of the arguments' library. None for NumPy."""
    for argument in arguments:
        if is_torch(argument) or is_jax(argument):
            return to_torch if is_torch(argument) else _to_jax
    return None
