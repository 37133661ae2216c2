#include "passes/lower/index_maps.h"

namespace uir {
namespace {

// A value may have more elements than an i32 can count.
DType index_dtype(int64_t elements) { return elements > kMaxExtent ? DType::I64 : DType::I32; }

Expr padded_index(Exprs& exprs, PadMode mode, Expr at, int64_t before, int64_t extent) {
  const Expr shifted = exprs.apply(Op::Sub, at, before);
  if (extent == 1 || mode == PadMode::Constant || mode == PadMode::Edge)
    return exprs.clamp(shifted, 0, extent - 1);
  const int64_t last = extent - 1;
  const auto periodic = [&](int64_t period) {
    const Expr wide = exprs.cast(index_dtype(static_cast<int64_t>(at->interval.hi) + period), at);
    return exprs.apply(Op::Mod, exprs.apply(Op::Add, wide, (period - before % period) % period), period);
  };
  if (mode == PadMode::Wrap) return exprs.cast(DType::I32, periodic(extent));
  // Mirrored at 0 by the magnitude, and then at the far end.
  const Expr phase = Interval{-2 * last, 2 * last}.holds(shifted->interval) ? exprs.apply(Op::Abs, {shifted})
                                                                            : periodic(2 * last);
  const Expr from_end = exprs.apply(Op::Abs, {exprs.apply(Op::Sub, phase, last)});
  return exprs.cast(DType::I32, exprs.sub(exprs.integer(last, from_end->dtype), from_end));
}

}  // namespace

Coordinates broadcast_source(Exprs& exprs, const Coordinates& at, const Shape& source) {
  Coordinates from(at.end() - std::ssize(source), at.end());
  for (size_t axis = 0; axis < source.size(); axis++) {
    if (source[axis] == 1) from[axis] = exprs.integer(0);
  }
  return from;
}

// Works on the smallest groups of axes that have the same number of elements on both sides.
Coordinates reshape_source(Exprs& exprs, const Coordinates& at, const Shape& shape, const Shape& source) {
  Coordinates from(source.size(), exprs.integer(0));
  for (size_t own = 0, theirs = 0; theirs < source.size();) {
    const size_t first_own = own;
    const size_t first_theirs = theirs;
    int64_t elements = source[theirs++];
    for (int64_t covered = 1; covered != elements;) {
      if (covered < elements) {
        covered *= shape[own++];
      } else {
        elements *= source[theirs++];
      }
    }
    const DType dtype = index_dtype(elements);
    Expr position = exprs.integer(0, dtype);
    for (size_t axis = first_own; axis < own; axis++)
      position = exprs.add(exprs.apply(Op::Mul, position, shape[axis]), exprs.cast(dtype, at[axis]));
    for (size_t axis = theirs; axis-- > first_theirs;) {
      from[axis] = exprs.cast(DType::I32,
                              axis == first_theirs ? position : exprs.apply(Op::Mod, position, source[axis]));
      position = exprs.apply(Op::Div, position, source[axis]);
    }
  }
  return from;
}

Coordinates shrink_source(Exprs& exprs, const Coordinates& at, const Shape& shape, Coordinates offsets) {
  const Coordinates own = offsets.size() == 1 ? reshape_source(exprs, at, shape, {element_count(shape)}) : at;
  for (size_t k = 0; k < own.size(); k++) {
    Expr& offset = offsets[offsets.size() - own.size() + k];
    offset = exprs.add(offset, own[k]);
  }
  return offsets;
}

Coordinates moved_source(Exprs& exprs, const Analysis& analysis, Id id, const Coordinates& at) {
  const Shape& source = analysis.shape(analysis[id].operand(0));
  const Op op = analysis[id].op;
  if (op == Op::Reshape) return reshape_source(exprs, at, analysis.shape(id), source);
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
  const Shape& source = analysis.shape(analysis[pad].operand(0));
  const std::vector<int64_t> before = analysis.integers(pad, Attr::Before);
  const auto mode = analysis[pad].choice<PadMode>(Attr::Mode);
  PaddedSource result{at, exprs.integer(1, DType::Bool)};
  for (size_t axis = 0; axis < source.size(); axis++) {
    if (analysis.shape(pad)[axis] == source[axis]) continue;
    result.at[axis] = padded_index(exprs, mode, at[axis], before[axis], source[axis]);
    if (mode != PadMode::Constant) continue;
    const Expr unmoved =
        exprs.apply(Op::CmpEq, {exprs.apply(Op::Sub, at[axis], before[axis]), result.at[axis]});
    result.inside = exprs.apply(Op::And, {result.inside, unmoved});
  }
  return result;
}

}  // namespace uir
