"""Arrays on a GPU, as PyTorch, CuPy and Numba describe them in `__cuda_array_interface__`."""
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from .arrays import BFLOAT16, DType, dtype_name, is_torch
from .errors import UsageError


def is_on_gpu(value: object) -> bool:
    return bool(getattr(value, "is_cuda", False)) or hasattr(value, "__cuda_array_interface__")


class DeviceArray:
    def __init__(self, value: Any, name: str) -> None:
        if not is_on_gpu(value):
            raise UsageError(f"some arrays are on a GPU, but that for {name} is not")
        if getattr(value, "requires_grad", False):
            raise UsageError(f"the tensor for {name} requires a gradient, which this call would lose")
        self.value = value
        self.facts = value.__cuda_array_interface__
        if self.facts.get("mask") is not None:
            raise UsageError(f"the array for {name} has a mask, which a kernel would not see")
        self.dtype: DType = BFLOAT16 if self.facts["typestr"] == "<V2" else np.dtype(self.facts["typestr"])
        self.shape = tuple(self.facts["shape"])
        self.strides = [stride // self.dtype.itemsize for stride in self.facts.get("strides") or ()]
        if any(stride % self.dtype.itemsize for stride in self.facts.get("strides") or ()):
            raise UsageError(f"the strides of the array for {name} are not whole elements")

    def for_core(self) -> tuple[int, str, list[int], list[int], bool]:
        address, is_read_only = self.facts["data"]
        return address, dtype_name(self.dtype), list(self.shape), self.strides, is_read_only


def stream_for(arrays: Collection[DeviceArray], chosen: Any) -> int:
    """Unless one is chosen, it is that on which the arrays' own work is queued."""
    if chosen is not None:
        return int(getattr(chosen, "cuda_stream", getattr(chosen, "ptr", chosen)))
    own = {sys.modules["torch"].cuda.current_stream().cuda_stream if is_torch(array.value)
           else array.facts.get("stream") for array in arrays} - {None}
    streams = {0 if stream == 1 else stream for stream in own}  # two names for the default stream
    if len(streams) > 1:
        raise UsageError("the arrays are on different streams; wait for them, and pass stream=")
    return streams.pop() if streams else 0
