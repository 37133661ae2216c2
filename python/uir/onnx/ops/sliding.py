"""Convolutions and pools, over any number of axes."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ... import std
from ...trace import reductions
from ...trace.elementwise import absolute, extremes, widened
from ...trace.indexing import checked, gathered, inside, scattered
from ...trace.products import tensordot
from ...trace.shaping import (along, arange, broadcast_to, concatenate, flip, iota, moveaxis, ones, split,
                              windows, zeros)
from ...trace.sizes import Extent, product, same_shape
from ...trace.tensor import Tensor
from ..known import extents, folded, integers
from ..registry import Node, Unsupported, operator, require
from .shapes import padded

Ints = Sequence[int]


@dataclass
class Sliding:
    """How a window moves over the axes after the batch and the channels."""
    taps: list[int]
    strides: list[int]
    dilations: list[int]
    before: list[Extent]
    after: list[Extent]

    @classmethod
    def over(cls, lengths: Sequence[Extent], taps: Sequence[Extent], strides: Ints, dilations: Ints,
             pads: Ints, auto_pad: str = "NOTSET") -> "Sliding":
        require(auto_pad, "auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
        rank = len(taps)
        pads = pads if pads and auto_pad != "VALID" else [0] * 2 * rank
        it = cls(list(map(int, taps)), list(strides or [1] * rank), list(dilations or [1] * rank),
                 list(pads[:rank]), list(pads[rank:]))
        if auto_pad.startswith("SAME"):
            totals = [(length - 1) // stride * stride + reach - length
                      for length, stride, reach in zip(lengths, it.strides, it.reaches)]
            it.share([total if total > 0 else 0 for total in totals], auto_pad == "SAME_UPPER")
        return it

    @property
    def reaches(self) -> list[int]:
        return [(taps - 1) * dilation + 1 for taps, dilation in zip(self.taps, self.dilations)]

    @property
    def axes(self) -> list[int]:
        return list(range(-len(self.taps), 0))

    def share(self, totals: Sequence[Extent], more_after: bool) -> None:
        halves, rests = [total // 2 for total in totals], [total - total // 2 for total in totals]
        self.before, self.after = (halves, rests) if more_after else (rests, halves)

    def pad(self, x: Tensor, value: float = 0) -> Tensor:
        others = [0] * (x.ndim - len(self.taps))
        return padded(x, [*others, *self.before], [*others, *self.after], value=value)

    def windows(self, x: Tensor, value: float = 0) -> Tensor:
        return windows(self.pad(x, value), self.taps, self.strides, self.dilations)

    def round_up(self, lengths: Sequence[Extent]) -> None:
        """Pads for one more window, where that would start inside the input or the padding before it."""
        for k, (length, stride, reach) in enumerate(zip(lengths, self.strides, self.reaches)):
            steps = (length + self.before[k] + self.after[k] - reach + stride - 1) // stride
            steps -= steps * stride >= length + self.before[k]
            self.after[k] = steps * stride + reach - length - self.before[k]


def _one_or_list(numbers: Sequence[Extent], default: int) -> Extent | list[Extent] | None:
    if same_shape(numbers, [default] * len(numbers)):
        return None
    return numbers[0] if same_shape(numbers, [numbers[0]] * len(numbers)) else list(numbers)


def convolved(x: Tensor, weight: Tensor, bias: Tensor | None, how: Sliding, groups: int) -> Tensor:
    if x.shape[1] != weight.shape[1] * groups:
        raise ValueError(
            f"the weight {list(weight.shape)} does not fit {x.shape[1]} channels in {groups} groups")
    # Asking here narrows a free size's range. If std found the misfit, every size would become fixed.
    lengths = [sum(three) for three in zip(how.before, x.shape[2:], how.after)]
    if any(length < reach for length, reach in zip(lengths, how.reaches)):
        raise ValueError(f"a window of {how.reaches} does not fit in an array of shape {list(x.shape)}")
    if len(how.taps) <= 2 and not x.is_empty:
        is_plain = all(isinstance(each, int) and each >= 0 for each in how.before)
        is_even = is_plain and same_shape(how.before, how.after)
        return (std.conv1d, std.conv2d)[len(how.taps) - 1](
            x if is_even else how.pad(x), weight, bias=bias, stride=_one_or_list(how.strides, 1),
            padding=_one_or_list(how.before, 0) if is_even else None, dilation=_one_or_list(how.dilations, 1),
            groups=_one_or_list([groups], 1))
    summed = [1, *how.axes]
    planes = concatenate([moveaxis(tensordot(part, own, (summed, summed)), -1, 1)
                          for part, own in zip(split(how.windows(x), groups, 1), split(weight, groups))], 1)
    return planes if bias is None else planes + along(bias, 1, x.ndim)


@operator("Conv")
def conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, auto_pad: str = "NOTSET",
         dilations: Ints = (), group: int = 1, kernel_shape: Ints = (), pads: Ints = (),
         strides: Ints = ()) -> Tensor:
    how = Sliding.over(x.shape[2:], weight.shape[2:], strides, dilations, pads, auto_pad)
    return convolved(x, weight, bias, how, group)


@operator("ConvTranspose")
def conv_transpose(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, auto_pad: str = "NOTSET",
                   dilations: Ints = (), group: int = 1, kernel_shape: Ints = (), output_padding: Ints = (),
                   output_shape: Ints = (), pads: Ints = (), strides: Ints = ()) -> Tensor:
    """A convolution of x, with zeros between its elements, by kernels that are turned round."""
    lengths = x.shape[2:]
    how = Sliding.over(lengths, weight.shape[2:], strides, dilations, pads, auto_pad)
    extra = output_padding or [0] * len(lengths)
    stretched = [length * stride for length, stride in zip(lengths, how.strides)]
    if output_shape or auto_pad.startswith("SAME"):
        wanted = output_shape[-len(lengths):] or stretched
        totals = [whole - stride + more + reach - own for whole, stride, more, reach, own
                  in zip(stretched, how.strides, extra, how.reaches, wanted)]
        how.share([total if total > 0 else 0 for total in totals], auto_pad == "SAME_UPPER")
        how.after = [total - before for total, before in zip(totals, how.before)]
    spread = x.reshape(*x.shape[:2], *(each for length in lengths for each in (length, 1)))
    gaps = [0, 0, *(each for stride in how.strides for each in (0, stride - 1))]
    spread = padded(spread, [0] * spread.ndim, gaps).reshape(*x.shape[:2], *stretched)
    plain = Sliding(how.taps, [1] * len(lengths), how.dilations,
                    [reach - 1 - before for reach, before in zip(how.reaches, how.before)],
                    [reach - stride - after + more
                     for reach, stride, after, more in zip(how.reaches, how.strides, how.after, extra)])
    kernels = flip(weight, how.axes).reshape(group, -1, *weight.shape[1:]).swapaxes(1, 2)
    return convolved(spread, folded(kernels.reshape(-1, *kernels.shape[2:])), bias, plain, group)


def _pooling(x: Tensor, kernel_shape: Ints, strides: Ints, dilations: Ints, pads: Ints, auto_pad: str,
             ceil_mode: int) -> Sliding:
    how = Sliding.over(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    if ceil_mode and auto_pad in ("NOTSET", ""):
        how.round_up(x.shape[2:])
    return how


@operator("MaxPool")
def max_pool(x: Tensor, *, kernel_shape: Ints, auto_pad: str = "NOTSET", ceil_mode: int = 0,
             dilations: Ints = (), pads: Ints = (), storage_order: int = 0, strides: Ints = (),
             node: Node) -> list[Tensor]:
    how = _pooling(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    cells = how.windows(x, extremes(x.dtype)[0])
    greatest = cells.max(how.axes)
    if node.outputs == 1:
        return [greatest]
    order = [0, 1, *reversed(range(2, x.ndim))] if storage_order else range(x.ndim)
    numbers = arange(x.size).reshape([x.shape[axis] for axis in order]).transpose(list(order))
    places = how.windows(numbers, -1).reshape(*greatest.shape, product(how.taps))
    is_greatest = (cells.reshape(places.shape) == greatest[..., None]) & (places >= 0)
    first = inside(reductions.argmax(is_greatest, -1), places.shape[-1])
    return [greatest, gathered(places, [*(iota(greatest.shape, axis) for axis in range(x.ndim)), first])]


@operator("AveragePool")
def average_pool(x: Tensor, *, kernel_shape: Ints, auto_pad: str = "NOTSET", ceil_mode: int = 0,
                 count_include_pad: int = 0, dilations: Ints = (), pads: Ints = (),
                 strides: Ints = ()) -> Tensor:
    stated, how = (_pooling(x, kernel_shape, strides, dilations, pads, auto_pad, mode)
                   for mode in (0, ceil_mode))
    if all(each <= 0 for each in how.before + how.after):
        return how.windows(x).mean(how.axes)
    counted = stated.pad(ones(x.shape[2:], np.int32), count_include_pad)
    added = [own - given for own, given in zip(how.after, stated.after)]
    counted = padded(counted, [0] * counted.ndim, added)
    counts = windows(counted, how.taps, how.strides, how.dilations).sum(how.axes)
    return (how.windows(widened(x)).sum(how.axes) / folded(counts.astype(widened(x).dtype))).astype(x.dtype)


@operator("LpPool")
def lp_pool(x: Tensor, *, kernel_shape: Ints, auto_pad: str = "NOTSET", ceil_mode: int = 0,
            dilations: Ints = (), p: float = 2, pads: Ints = (), strides: Ints = ()) -> Tensor:
    how = _pooling(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    return (how.windows(absolute(widened(x)) ** p).sum(how.axes) ** (1 / p)).astype(x.dtype)


@operator("GlobalLpPool")
def global_lp_pool(x: Tensor, *, p: float = 2) -> Tensor:
    return ((absolute(widened(x)) ** p).sum(range(2, x.ndim), keepdims=True) ** (1 / p)).astype(x.dtype)


operator("GlobalAveragePool")(lambda x: x.mean(range(2, x.ndim), keepdims=True))
operator("GlobalMaxPool")(lambda x: x.max(range(2, x.ndim), keepdims=True))


@operator("MaxUnpool")
def max_unpool(x: Tensor, indices: Tensor, output_shape: Tensor | None = None, *, kernel_shape: Ints,
               pads: Ints = (), strides: Ints = (), node: Node) -> Tensor:
    how = Sliding.over(x.shape[2:], kernel_shape, strides, (), pads)
    shape = list(x.shape[:2])
    for length, stride, taps, before, after in zip(x.shape[2:], how.strides, how.taps, how.before, how.after):
        shape.append((length - 1) * stride + taps - before - after)
    if output_shape is not None and extents(output_shape) != shape:
        if node.version < 22:
            raise Unsupported("an output_shape of its own, which ONNX's releases read in two ways")
        shape = extents(output_shape)
    return scattered(zeros(product(shape), x.dtype), [checked(indices, product(shape))], x).reshape(shape)


@operator("Col2Im")
def columns_to_image(x: Tensor, image_shape: Tensor, block_shape: Tensor, *, dilations: Ints = (),
                     pads: Ints = (), strides: Ints = ()) -> Tensor:
    lengths = extents(image_shape)
    how, area = Sliding.over(lengths, integers(block_shape), strides, dilations, pads), product(lengths)
    numbers = iota([area], 0).reshape(lengths) + 1  # 0 is the padding
    pixels = how.windows(numbers).reshape(-1, product(how.taps)).T
    columns = x.reshape(-1, *pixels.shape)
    places = [iota(columns.shape, 0), broadcast_to(inside(pixels, area + 1), columns.shape)]
    sums = scattered(zeros((columns.shape[0], area + 1), x.dtype), places, columns, "add")
    return sums[:, 1:].reshape(x.shape[0], -1, *lengths)
