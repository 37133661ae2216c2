#include "passes/lower/index_maps.h"

#include "passes/tree/walk.h"

namespace uir {
namespace {

// A value may have more elements than an i32 can count.
DType index_dtype(const Formula& elements) { return elements.most() > kMaxExtent ? DType::I64 : DType::I32; }

Expr padded_index(Exprs& exprs, PadMode mode, Expr at, const Formula& before, const Formula& extent) {
  const Expr shifted = exprs.apply(Op::Sub, at, before);
  if (extent == 1 || mode == PadMode::Constant || mode == PadMode::Edge)
    return exprs.clamp(shifted, 0, extent - 1);
  const Formula last = extent - 1;
  const auto periodic = [&](const Formula& period) {
    if (period.is_constant() && before.is_constant()) {
      const Expr wide = exprs.cast(index_dtype(at->interval.hi + period), at);
      return exprs.apply(
          Op::Mod,
          exprs.apply(Op::Add, wide, (period.constant - before.constant % period.constant) % period.constant),
          period);
    }
    // In this form the interior sheds all of it. A mirror does not mind the sign.
    Expr place = exprs.cast(index_dtype(period * 2), shifted);
    if (mode == PadMode::Wrap) {
      place = exprs.apply(Op::Mod, place, period);
      place = exprs.add(
          place, exprs.apply(Op::Mul, exprs.cast(place->dtype, exprs.apply(Op::CmpLt, place, 0)), period));
    }
    return exprs.apply(Op::Mod, exprs.apply(Op::Abs, {place}), period);
  };
  if (mode == PadMode::Wrap) return exprs.cast(DType::I32, periodic(extent));
  // Mirrored at 0 by the magnitude, and then at the far end.
  const Expr distance = exprs.apply(Op::Abs, {shifted});
  const Expr phase = distance->reach().is_within(last * 2) ? distance : periodic(greater(last * 2, 1));
  const Expr from_end = exprs.apply(Op::Abs, {exprs.apply(Op::Sub, phase, last)});
  return exprs.cast(DType::I32, exprs.sub(exprs.integer(last, from_end->dtype), from_end));
}

}  // namespace

Coordinates broadcast_source(Exprs& exprs, const Coordinates& at, const Extents& source) {
  Coordinates from(at.end() - std::ssize(source), at.end());
  for (size_t axis = 0; axis < source.size(); axis++) {
    if (source[axis] == 1) from[axis] = exprs.integer(0);
  }
  return from;
}

// Works on the smallest groups of axes that have the same number of elements on both sides.
Coordinates reshape_source(Exprs& exprs, const Coordinates& at, const Extents& shape, const Extents& source) {
  Coordinates from(source.size(), exprs.integer(0));
  for (const auto& [own, theirs] : matching_axes(shape, source)) {
    const DType dtype =
        index_dtype(Extents(source.begin() + theirs.first, source.begin() + theirs.second).product());
    Expr position = exprs.integer(0, dtype);
    for (int64_t axis = own.first; axis < own.second; axis++)
      position = position_in_rows(exprs, position, shape[axis], exprs.cast(dtype, at[axis]));
    for (int64_t axis = theirs.second; axis-- > theirs.first;) {
      from[axis] = exprs.cast(DType::I32,
                              axis == theirs.first ? position : exprs.apply(Op::Mod, position, source[axis]));
      position = exprs.apply(Op::Div, position, source[axis]);
    }
  }
  return from;
}

Coordinates shrink_source(Exprs& exprs, const Coordinates& at, const Extents& shape, Coordinates offsets) {
  const Coordinates own = offsets.size() == 1 ? reshape_source(exprs, at, shape, {shape.product()}) : at;
  for (size_t k = 0; k < own.size(); k++) {
    Expr& offset = offsets[offsets.size() - own.size() + k];
    offset = exprs.add(offset, own[k]);
  }
  return offsets;
}

Coordinates moved_source(Exprs& exprs, const Analysis& analysis, Id id, const Coordinates& at) {
  const Extents source = analysis.extents(analysis[id].operand(0));
  const Op op = analysis[id].op;
  if (op == Op::Reshape) return reshape_source(exprs, at, analysis.extents(id), source);
  if (op == Op::Expand) return broadcast_source(exprs, at, source);
  Coordinates from(at.begin(), at.begin() + std::ssize(source));
  if (op == Op::Window) {
    const size_t count = at.size() - source.size();
    const std::vector<int64_t> stride = analysis.integers(id, Attr::Stride, count, 1);
    const std::vector<int64_t> dilation = analysis.integers(id, Attr::Dilation, count, 1);
    for (size_t k = 0; k < count; k++) {
      Expr& origin = from[source.size() - count + k];
      origin = exprs.add(exprs.apply(Op::Mul, origin, stride[k]),
                         exprs.apply(Op::Mul, at[source.size() + k], dilation[k]));
    }
    return from;
  }
  const std::vector<size_t> axes = analysis.axes(id);
  for (size_t k = 0; k < axes.size(); k++) {
    from[axes[k]] = op == Op::Permute ? at[k] : exprs.sub(exprs.integer(source[axes[k]] - 1), at[axes[k]]);
  }
  return from;
}

PaddedSource pad_source(Exprs& exprs, const Analysis& analysis, Id pad, const Coordinates& at) {
  const Extents source = analysis.extents(analysis[pad].operand(0));
  const Extents before = analysis.sizes(pad, Attr::Before);
  const auto mode = analysis[pad].choice<PadMode>(Attr::Mode);
  PaddedSource result{at, exprs.integer(1, DType::Bool)};
  for (size_t axis = 0; axis < source.size(); axis++) {
    if (analysis.extents(pad)[axis] == source[axis]) continue;
    result.at[axis] = padded_index(exprs, mode, at[axis], before[axis], source[axis]);
    if (mode != PadMode::Constant) continue;
    const Expr unmoved =
        exprs.apply(Op::CmpEq, {exprs.apply(Op::Sub, at[axis], before[axis]), result.at[axis]});
    result.inside = exprs.apply(Op::And, {result.inside, unmoved});
  }
  return result;
}

}  // namespace uir
