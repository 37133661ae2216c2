"""Resizing and sampling, and the operators of object detection."""
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ...arrays import is_float
from ...trace import reductions
from ...trace.elementwise import absolute, ceil, clip, floor, maximum, minimum, rint, where
from ...trace.graph import axes_in
from ...trace.indexing import checked, gathered, inside, places_along, taken
from ...trace.loops import iterate
from ...trace.shaping import along, arange, broadcast_to, expand_dims, iota, moveaxis, stack, zeros
from ...trace.sizes import Extent, same
from ...trace.tensor import Operand, Tensor, converted
from ..known import extents, folded, integers, known
from ..registry import Node, Unsupported, operator, require
from .indexing import places_of, unravelled

F64 = np.dtype(np.float64)


def _tent(distance: Tensor) -> Tensor:
    return maximum(1 - absolute(distance), 0)


def _cubic(distance: Tensor, a: float = -0.75) -> Tensor:
    d = absolute(distance)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return where(d <= 1, near, where(d < 2, far, 0))


@dataclass(frozen=True)
class Resizing:
    mode: str
    coordinates: str
    nearest_mode: str
    cubic_a: float
    exclude_outside: bool
    antialias: bool
    fill: float

    def sources(self, old: Extent, new: Extent, scale: Operand, region: Sequence[Operand]) -> Tensor:
        """Where each new element lies among the old."""
        places, is_alone = arange(new).astype(F64), converted(new, F64) == 1
        match self.coordinates:
            case "asymmetric":
                return places / scale
            case "align_corners":
                return places * (old - 1) / maximum(new - 1, 1)
            case "tf_half_pixel_for_nn":
                return (places + 0.5) / scale
            case "tf_crop_and_resize":
                start, end = (converted(each, F64) * (old - 1) for each in region)
                return where(is_alone, (start + end) / 2, start + places * (end - start) / (new - 1))
        centres = (places + 0.5) / scale - 0.5
        if self.coordinates == "half_pixel_symmetric":
            return centres + (1 - new / (converted(old, F64) * scale)) * old / 2
        return where(is_alone, 0, centres) if self.coordinates == "pytorch_half_pixel" else centres

    def along_axis(self, x: Tensor, axis: int, new: Extent, scale: Operand,
                   region: Sequence[Operand]) -> Tensor:
        old = x.shape[axis]
        at = self.sources(old, new, scale, region)
        if self.mode == "nearest":
            # A scale such as 1.1 is an f32, and 11 / 1.1 is whole only in that precision.
            place = at.astype(np.float32)
            nearest = {"round_prefer_floor": ceil(place - 0.5), "round_prefer_ceil": floor(place + 0.5),
                       "floor": floor(place), "ceil": ceil(place)}[self.nearest_mode]
            y = taken(x, inside(folded(nearest.astype(np.int32)), old), axis)
        else:
            squeeze = min(float(known(converted(scale, F64))), 1) if self.antialias else 1
            reach = math.ceil((1 if self.mode == "linear" else 2) / squeeze)
            taps = floor(at)[:, None] + arange(1 - reach, reach + 1)
            distance = (taps - at[:, None]) * squeeze
            weights = _tent(distance) if self.mode == "linear" else _cubic(distance, self.cubic_a)
            weights = where((taps >= 0) & (taps < old), weights, 0) if self.exclude_outside else weights
            weights = folded((weights / weights.sum(1, keepdims=True)).astype(x.dtype))
            terms = taken(x, inside(folded(taps.astype(np.int32)), old), axis)
            y = (terms * weights.reshape(*weights.shape, *[1] * (x.ndim - 1 - axis))).sum(axis + 1)
        if self.coordinates != "tf_crop_and_resize":
            return y
        return where(along((at < 0) | (at > old - 1), axis, x.ndim), converted(self.fill, x.dtype), y)


def _scaled(length: Extent, scale: float) -> Extent:
    if Fraction(scale).denominator <= 1024:
        return length * Fraction(scale).numerator // Fraction(scale).denominator
    return int(np.float32(int(length)) * np.float32(scale))


def _fitted(old: Sequence[Extent], new: Sequence[Extent], policy: str) -> tuple[list[Extent], list[Operand]]:
    """The lengths and the scales, from the lengths that are asked for."""
    if policy == "stretch":
        return list(new), [1.0 if same(own, length) else own / length for own, length in zip(new, old)]
    scale = (min if policy == "not_larger" else max)(int(own) / int(length) for own, length in zip(new, old))
    return [int(int(length) * scale + 0.5) for length in old], [scale] * len(old)


@operator("Resize", "Upsample")
def resize(x: Tensor, *given: Tensor | None, antialias: int = 0, axes: list[int] | None = None,
           coordinate_transformation_mode: str = "half_pixel", cubic_coeff_a: float = -0.75,
           exclude_outside: int = 0, extrapolation_value: float = 0.0,
           keep_aspect_ratio_policy: str = "stretch", mode: str = "nearest",
           nearest_mode: str = "round_prefer_floor", scales: Sequence[float] = (), node: Node) -> Tensor:
    require(mode, "mode", "nearest", "linear", "cubic")
    require(nearest_mode, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    require(keep_aspect_ratio_policy, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    require(coordinate_transformation_mode, "coordinate_transformation_mode", "half_pixel",
            "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
            "tf_half_pixel_for_nn", "tf_crop_and_resize")
    if node.version < 11:
        given, coordinate_transformation_mode = (None, *given), "asymmetric"
    region, factors, sizes = (None if each is None or each.is_empty else each
                              for each in (*given, *[None] * 3)[:3])
    chosen = axes_in(axes, x.ndim)
    old = [x.shape[axis] for axis in chosen]
    if sizes is None:
        listed = scales if factors is None else known(factors).tolist()
        new, steps = [_scaled(*both) for both in zip(old, listed, strict=True)], list[Operand](listed)
        if coordinate_transformation_mode == "align_corners" and node.version < 18 and any(
                not float(scale).is_integer() and own != int(length) * scale
                for own, length, scale in zip(new, old, listed)):
            raise Unsupported("align_corners and a fractional length, which ONNX's releases read in two ways")
    else:
        new, steps = _fitted(old, extents(sizes), keep_aspect_ratio_policy)
    how = Resizing(mode, coordinate_transformation_mode, nearest_mode, cubic_coeff_a, bool(exclude_outside),
                   bool(antialias), extrapolation_value)
    crops = region is not None and coordinate_transformation_mode == "tf_crop_and_resize"
    y = x if mode == "nearest" or x.dtype in (np.float32, np.float64) else x.astype(np.float32)
    for k, axis in enumerate(chosen):
        if crops or not (isinstance(steps[k], float) and steps[k] == 1):
            ends: Sequence[Operand] = (0, 1)
            if crops and region is not None:
                ends = (region[k], region[k + len(chosen)])
            if node.version < 11:
                how = replace(how, nearest_mode="ceil" if listed[k] < 1 else "floor")
            y = how.along_axis(y, axis, new[k], steps[k], ends)
    return (y if is_float(x.dtype) or mode == "nearest" else rint(y)).astype(x.dtype)


def _reflected(at: Tensor, low: float, high: Operand) -> Tensor:
    span = converted(high, at.dtype) - low
    phase = absolute(at - low) - floor(absolute(at - low) / (2 * span)) * (2 * span)
    return where(span == 0, low, low + span - absolute(phase - span))


@operator("GridSample")
def grid_sample(x: Tensor, grid: Tensor, *, align_corners: int = 0, mode: str = "linear",
                padding_mode: str = "zeros") -> Tensor:
    mode = mode.removeprefix("bi")
    require(mode, "mode", "nearest", "linear", "cubic")
    require(padding_mode, "padding_mode", "zeros", "border", "reflection")
    shape = (*x.shape[:2], *grid.shape[1:-1])

    def taps_along(length: Extent, unit: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each tap's index and weight."""
        def brought_in(at: Tensor) -> Tensor:
            margin = 0 if align_corners else 0.5
            at = _reflected(at, -margin, length - 1 + margin) if padding_mode == "reflection" else at
            return at if padding_mode == "zeros" else clip(at, 0, length - 1)

        at = (unit + 1) / 2 * (length - 1) if align_corners else ((unit + 1) * length - 1) / 2
        at = at if mode == "cubic" else brought_in(at)
        steps = {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}[mode]
        taps = []
        for place in ((rint(at) if mode == "nearest" else floor(at)) + step for step in steps):
            weight = 1 if mode == "nearest" else (_tent if mode == "linear" else _cubic)(place - at)
            place = brought_in(place) if mode == "cubic" else place
            taps.append((inside(place.astype(np.int32), length),
                         where((place >= 0) & (place < length), converted(weight, at.dtype), 0)))
        return taps

    per_axis = [taps_along(length, expand_dims(grid[..., -1 - k], 1)) for k, length in enumerate(x.shape[2:])]
    terms = []
    for corner in itertools.product(*per_axis):
        weight = functools.reduce(Tensor.__mul__, [own for _, own in corner])
        values = gathered(x, [iota(shape, 0), iota(shape, 1), *(index for index, _ in corner)])
        terms.append(where(weight == 0, 0, values if mode == "nearest" else values * weight))
    return functools.reduce(Tensor.__add__, terms).astype(x.dtype)


@operator("RoiAlign")
def roi_align(x: Tensor, boxes: Tensor, images: Tensor, *, coordinate_transformation_mode: str = "",
              mode: str = "avg", output_height: int = 1, output_width: int = 1, sampling_ratio: int = 0,
              spatial_scale: float = 1.0, node: Node) -> Tensor:
    require(mode, "mode", "avg", "max")
    require(coordinate_transformation_mode, "coordinate_transformation_mode", "", "half_pixel",
            "output_half_pixel")
    is_centred = node.version >= 16 and coordinate_transformation_mode != "output_half_pixel"
    corners = boxes * spatial_scale - (0.5 if is_centred else 0)
    shape = (boxes.shape[0], x.shape[1], output_height, output_width)
    if boxes.is_empty:
        return zeros(shape, x.dtype)

    def samples(start: Tensor, end: Tensor, bins: int, length: Extent) -> tuple[Tensor, Tensor, Tensor]:
        """The indices and the weights as [box, bin, tap], and how many samples a bin has."""
        step = ((end - start if is_centred else maximum(end - start, 1)) / bins)[:, None, None]
        count = maximum(ceil(step), 0)
        if sampling_ratio:
            count = broadcast_to(converted(sampling_ratio, x.dtype), step.shape)
        within = arange(sampling_ratio or max(int(known(count.max())), 1), dtype=x.dtype)
        edges = start[:, None, None] + arange(bins, dtype=x.dtype)[:, None] * step
        at = edges + (within + 0.5) * step / maximum(count, 1)
        counts, at = (within < count) & (at >= -1) & (at <= length), clip(at, 0, length - 1)
        taps = stack([floor(at), floor(at) + 1], -1)
        weights = where(counts[..., None], _tent(taps - at[..., None]), 0)
        flat = (shape[0], bins, -1)
        return inside(taps.astype(np.int32), length).reshape(flat), weights.reshape(flat), count

    rows, down, row_count = samples(corners[:, 1], corners[:, 3], output_height, x.shape[2])
    columns, across, column_count = samples(corners[:, 0], corners[:, 2], output_width, x.shape[3])
    as_rows, as_columns = (np.s_[:, None, :, None, :, None], np.s_[:, None, None, :, None, :])
    values = gathered(x, [along(checked(images, x.shape[0]), 0, 6), iota((*shape, 1, 1), 1), rows[as_rows],
                          columns[as_columns]])
    terms = values * down[as_rows] * across[as_columns]
    count = (row_count * column_count)[..., None]  # 0 for a box with no area
    if mode == "avg":
        return terms.sum((4, 5)) / maximum(count, 1)
    is_row, is_column = iota(down.shape, -1) < 2 * row_count, iota(across.shape, -1) < 2 * column_count
    greatest = where(is_row[as_rows] & is_column[as_columns], terms, -np.inf).max((4, 5))
    return where(count == 0, 0, greatest)


@operator("NonMaxSuppression")
def non_max_suppression(boxes: Tensor, scores: Tensor, most: Tensor | None = None,
                        most_overlap: Tensor | None = None, least_score: Tensor | None = None, *,
                        center_point_box: int = 0) -> Tensor:
    count, wanted = scores.shape[2], 0 if most is None else integers(most)[0]
    if wanted <= 0 or scores.is_empty:
        return zeros((0, 3), np.int64)
    a, b = boxes[:, None, :, :2], boxes[:, None, :, 2:]
    low, high = (a - b / 2, a + b / 2) if center_point_box else (minimum(a, b), maximum(a, b))
    areas, numbers = (high - low).prod(-1), iota(scores.shape, 2)

    def pick(_: Tensor, state: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        [is_left] = state
        best = inside(reductions.argmax(where(is_left, scores, -np.inf), 2, keepdims=True), count)
        own_low, own_high = (gathered(each, places_along(best[..., None], 2, each.shape))
                             for each in (low, high))
        shared = maximum(minimum(high, own_high) - maximum(low, own_low), 0).prod(-1)
        union = areas + (own_high - own_low).prod(-1) - shared
        overlaps = (shared > 0) & (shared / union > (0 if most_overlap is None else most_overlap.reshape(())))
        return [is_left & ~overlaps & (numbers != best)], [best[..., 0], is_left.any(2)]

    start = scores > (-np.inf if least_score is None else least_score.reshape(()))
    _, rows = iterate(wanted if wanted <= count else count, [start], pick)
    picks, is_real = (moveaxis(each, 0, -1) for each in rows)
    places = places_of(is_real.ravel())
    return stack([*unravelled(places, picks)[:2], taken(picks.ravel(), places, 0).astype(np.int64)], 1)
