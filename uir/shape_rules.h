// The shape of each op's result, for a statement that is known to be right. The verifier works these out in
// formulas of the free sizes, and the gradient in formulas of all sizes.
#pragma once

#include "uir/program.h"

namespace uir {

// A Line is a statement (`line->op`) that can give its operand(k) as a Line, its shape(), the sizes() of an
// attribute, its axes(), and the fields_in_a_word() of an unpack.
template <class Line>
auto result_shape(const Line& line) {
  using Sizes = decltype(line.sizes(Attr::Shape));
  const auto joint_from = [&](size_t first) {
    Sizes shape;
    for (size_t k = first; k < line->operands.size(); k++)
      shape = joint_shape(shape, line.operand(k).shape());
    return shape;
  };
  if (line->op != Op::Window && info(line->op).needs(Attr::Shape)) return line.sizes(Attr::Shape);
  if (line->operands.empty()) return Sizes(line->literal_shape.begin(), line->literal_shape.end());
  if (is_arithmetic(line->op)) return joint_from(0);

  const Sizes source = line.operand(0).shape();
  const std::vector<size_t> axes = line.axes();
  Sizes shape = source;
  switch (line->op) {
    case Op::Permute:
      for (size_t k = 0; k < axes.size(); k++) shape[k] = source[axes[k]];
      break;
    case Op::Unpack:
      if (shape.empty()) shape.push_back(1);
      shape.back() = shape.back() * line.fields_in_a_word();
      break;
    case Op::Pad:
      for (size_t k = 0; k < shape.size(); k++)
        shape[k] = source[k] + line.sizes(Attr::Before)[k] + line.sizes(Attr::After)[k];
      break;
    case Op::Window: {
      const Sizes taps = line.sizes(Attr::Shape);
      const Sizes stride = line.sizes(Attr::Stride, taps.size(), 1);
      const Sizes dilation = line.sizes(Attr::Dilation, taps.size(), 1);
      for (size_t k = 0; k < taps.size(); k++) {
        auto& extent = shape[source.size() - taps.size() + k];
        extent = (extent - 1 - (taps[k] - 1) * dilation[k]) / stride[k] + 1;
      }
      shape.insert(shape.end(), taps.begin(), taps.end());
      break;
    }
    case Op::Concat:
      for (size_t k = 1; k < line->operands.size(); k++)
        shape[axes[0]] = shape[axes[0]] + line.operand(k).shape()[axes[0]];
      break;
    case Op::Gather: {
      Sizes indices = joint_from(1);
      if (axes.empty()) return indices;
      shape.insert(shape.erase(shape.begin() + axes[0]), indices.begin(), indices.end());
      break;
    }
    case Op::Reduce:
      shape.clear();
      for (size_t axis = 0; axis < source.size(); axis++) {
        const bool folded = std::ranges::count(axes, axis) > 0;
        if (!folded || line->template choice<bool>(Attr::Keep)) shape.push_back(folded ? 1 : source[axis]);
      }
      break;
    default: break;
  }
  return shape;
}

}  // namespace uir
