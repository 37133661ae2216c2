// A shape whose extents may be formulas.
#pragma once

#include "interval/formula.h"

namespace uir {

struct Extents : std::vector<Formula> {
  using vector::vector;
  Extents(const Shape& shape) : vector(shape.begin(), shape.end()) {}  // NOLINT(google-explicit-constructor)

  bool is_static() const { return std::ranges::all_of(*this, &Formula::is_constant); }
  Shape most() const;
  Shape typical() const;
  Formula product() const;
};

// Two extents broadcast if they are equal at every size, or if one is always 1.
std::optional<Extents> broadcast(const Extents& a, const Extents& b);
inline Extents joint_shape(const Extents& a, const Extents& b) { return broadcast(a, b).value_or(a); }

// Two shapes with as many elements, cut into the smallest runs of axes that have as many on both sides. A run
// goes from its first axis up to its end.
using AxisRun = std::pair<int64_t, int64_t>;
std::vector<std::pair<AxisRun, AxisRun>> matching_axes(const Extents& a, const Extents& b);

std::string list_text(const Extents& extents);  // "[%h - 2, 3]"
std::string type_text(DType dtype, const Extents& extents);

// "1 element", or "%n - 1 elements".
std::string elements_text(const Formula& count);

}  // namespace uir
