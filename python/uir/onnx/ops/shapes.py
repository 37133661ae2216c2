"""Constants, shapes, and moving elements about."""
from collections.abc import Sequence

import numpy as np

from ...arrays import Array, is_float
from ...trace import shaping
from ...trace.graph import axis_in, current
from ...trace.sizes import Extent, joint_shape, product, same
from ...trace.tensor import Tensor, constant
from ..files import dtype_for
from ..known import extents, from_extents, integers, known
from ..registry import Node, operator, require


@operator("Constant")
def literal(*, value: Array | None = None, sparse_value: Array | None = None,
            value_float: float | None = None, value_floats: list[float] | None = None,
            value_int: int | None = None, value_ints: list[int] | None = None) -> Tensor:
    forms = ((value, None), (sparse_value, None), (value_float, "f4"), (value_floats, "f4"),
             (value_int, "i8"), (value_ints, "i8"))
    [array] = [np.asarray(given, dtype) for given, dtype in forms if given is not None]
    return Tensor(current().constant(array, current().stem))


@operator("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: Array = np.zeros(1, np.float32)) -> Tensor:
    return shaping.full(extents(shape), constant(value.reshape(())))


@operator("Range")
def arange(start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    if not is_float(start.dtype):
        return shaping.arange(extents(start)[0], extents(limit)[0], extents(delta)[0], start.dtype)
    first, end, step = (float(known(each).item()) for each in (start, limit, delta))
    return shaping.arange(first, end, step, dtype=start.dtype)


@operator("EyeLike")
def eye_like(x: Tensor, *, dtype: int = 0, k: int = 0) -> Tensor:
    ones = shaping.iota(x.shape, 1) - shaping.iota(x.shape, 0) == k
    return ones.astype(dtype_for(dtype) if dtype else x.dtype)


@operator("Shape")
def shape_of(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return from_extents(list(x.shape[start:end]))


@operator("Size")
def size_of(x: Tensor) -> Tensor:
    return from_extents([x.size]).reshape(())


@operator("Reshape")
def reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    return x.reshape([x.shape[axis] if not allowzero and extent == 0 else extent
                      for axis, extent in enumerate(extents(shape))])


@operator("Flatten")
def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    return x.reshape(product(x.shape[:axis]), product(x.shape[axis:]))


@operator("Squeeze")
def squeeze(x: Tensor, given: Tensor | None = None, *, axes: list[int] | None = None) -> Tensor:
    return shaping.squeeze(x, axes if given is None else integers(given))


@operator("Unsqueeze")
def unsqueeze(x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] = ()) -> Tensor:
    return shaping.expand_dims(x, axes if given is None else integers(given))


@operator("Transpose")
def transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return shaping.transpose(x, perm)


@operator("Expand")
def expand(x: Tensor, shape: Tensor) -> Tensor:
    return shaping.broadcast_to(x, joint_shape(x.shape, tuple(extents(shape))))


@operator("Tile")
def tile(x: Tensor, repeats: Tensor) -> Tensor:
    return shaping.tile(x, extents(repeats))


@operator("Concat")
def concat(*inputs: Tensor, axis: int) -> Tensor:
    return shaping.concatenate(inputs, axis)


def pieces(x: Tensor, axis: int, lengths: Sequence[Extent]) -> list[Tensor]:
    if any(length < 0 for length in lengths) or sum(lengths) != x.shape[axis]:
        raise ValueError(f"the parts {list(lengths)} do not add up to an axis of {x.shape[axis]}")
    return [shaping.part(x, axis, sum(lengths[:k]), length) for k, length in enumerate(lengths)]


@operator("Split")
def split(x: Tensor, given: Tensor | None = None, *, axis: int = 0, split: Sequence[Extent] = (),
          num_outputs: int = 0, node: Node) -> list[Tensor]:
    lengths, count = split if given is None else extents(given), num_outputs or node.outputs
    most = (x.shape[axis] + count - 1) // count
    return pieces(x, axis, lengths or [most] * (count - 1) + [x.shape[axis] - most * (count - 1)])


@operator("Slice")
def sliced(x: Tensor, *given: Tensor | None, starts: Sequence[Extent] = (), ends: Sequence[Extent] = (),
           axes: Sequence[Extent] = ()) -> Tensor:
    lists = [[] if each is None else extents(each) for each in (*given, None, None)]
    starts, ends, axes, steps = lists[:4] if given else (starts, ends, axes, [])
    key = [slice(None)] * x.ndim
    for start, end, axis, step in zip(starts, ends, axes or range(len(starts)), steps or [1] * len(starts)):
        axis = axis_in(axis, x.ndim)
        # Going backwards from before the start, ONNX takes the first element, and NumPy none.
        key[axis] = slice(0 if step < 0 and start < -x.shape[axis] else start, end, step)
    return x[tuple(key)]


def padded(x: Tensor, before: Sequence[Extent], after: Sequence[Extent], mode: str = "constant",
           value: Tensor | float = 0) -> Tensor:
    """A negative amount crops."""
    if mode == "constant" and any(amount + extent < 0 for side in (before, after)
                                  for amount, extent in zip(side, x.shape)):
        return shaping.full([sum(three) for three in zip(before, after, x.shape)], value, x.dtype)
    x = x[tuple(slice(-low if low < 0 else 0, extent + high if high < 0 else None)
                for low, high, extent in zip(before, after, x.shape))]
    widths = [[0 if amount < 0 else amount for amount in both] for both in zip(before, after)]
    return shaping.pad(x, widths, mode, constant_values=value) if x.ndim else x


@operator("Pad")
def pad(x: Tensor, given: Tensor | None = None, fill: Tensor | None = None, axes: Tensor | None = None, *,
        mode: str = "constant", pads: Sequence[Extent] = (), value: float = 0) -> Tensor:
    require(mode, "mode", "constant", "edge", "reflect", "wrap")
    amounts = pads if given is None else extents(given)
    chosen = range(x.ndim) if axes is None else integers(axes)
    before, after = list[Extent]([0] * x.ndim), list[Extent]([0] * x.ndim)
    for axis, low, high in zip(chosen, amounts[:len(chosen)], amounts[len(chosen):], strict=True):
        before[axis], after[axis] = low, high
    return padded(x, before, after, mode, value if fill is None or same(fill.size, 0) else fill.reshape(()))


@operator("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    require(mode, "mode", "DCR", "CRD")
    n, channels, height, width = x.shape
    depth = channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(n, blocksize, blocksize, depth, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(n, depth, blocksize, blocksize, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, depth, height * blocksize, width * blocksize)


@operator("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    require(mode, "mode", "DCR", "CRD")
    n, channels, height, width = x.shape
    blocks = x.reshape(n, channels, height // blocksize, blocksize, width // blocksize, blocksize)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    depth = channels * blocksize**2
    return blocks.transpose(order).reshape(n, depth, height // blocksize, width // blocksize)


@operator("Trilu")
def trilu(x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    return (shaping.triu if upper else shaping.tril)(x, 0 if k is None else k.reshape(()))
