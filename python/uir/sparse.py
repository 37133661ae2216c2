"""The storage of a sparse param."""
import numpy as np

from . import _core
from .arrays import Array, DType, adopted, as_numpy


class Sparse(_core.Sparse):
    """Leaves that last from call to call, for any param with the same dtype, shape and blocks."""

    def __init__(self, program: _core.Program, param: str, dtype: DType) -> None:
        super().__init__(program, param)
        self.dtype = dtype

    def fill(self, coordinates: object, values: object) -> None:
        """Stores each of n values at its row of the coordinates, which are [n, rank]."""
        places = as_numpy(adopted(coordinates, "the coordinates")).tolist()
        self._fill(adopted(places, "the coordinates", np.dtype(np.int32)),
                   np.ascontiguousarray(as_numpy(adopted(values, "the values", self.dtype))))

    def leaves(self) -> tuple[Array, Array]:
        """The origins of the n active leaves, [n, rank], and a copy of their elements, [n, *leaf_shape]."""
        origins = np.array(self._origins(), np.int32).reshape(-1, len(self.leaf_shape))
        elements = np.empty((len(origins), *self.leaf_shape), self.dtype)
        if len(origins):
            self._read(elements)
        return origins, elements
