// An interval together with ends that are formulas in the free sizes. Both hold. The constants decide
// wrapping, and the formulas prove an index within a free extent.
#pragma once

#include <span>

#include "interval/formula.h"
#include "interval/rules.h"

namespace uir {

struct Ends {
  Formula lo;
  Formula hi;

  // A value that comes from a loop's counter exists only at sizes for which that loop runs.
  SizeLimits limits = {};
};

// Where both hold.
SizeLimits joint_limits(SizeLimits a, const SizeLimits& b);

struct Reach {
  Interval interval = {};
  std::shared_ptr<const Ends> ends = {};  // null if no free size has a say

  // Within `known` as well.
  static Reach of(Ends ends, Interval known);
  static Reach exactly(const Formula& value) { return of({value, value}, value.range()); }

  Formula lo() const { return ends ? ends->lo : interval.lo; }
  Formula hi() const { return ends ? ends->hi : interval.hi; }
  const SizeLimits& limits() const;

  // The sizes alone say what it is.
  bool is_exact() const { return ends ? ends->lo == ends->hi : interval.is_point(); }

  // Whether it is proved to be in [0, last].
  bool is_within(const Formula& last) const;

  std::string text() const;
};

// With no wrapping.
Reach operator+(const Reach& a, const Reach& b);
Reach operator*(const Reach& a, const Reach& b);

// Of a value that is one or the other.
Reach hull(const Reach& a, const Reach& b);

// What `derived` says of an arithmetic op's result, with the ends that its operands give it. At each size
// they are the rule's own, or wider.
Reach reach_of(Op op, const Derived& derived, std::span<const Reach> operands);

// The same, for any op: floats have no ends, a bool has only constant ones, and a narrow shift wraps its
// count.
inline Reach reach_of(Op op, DType operand, DType result, const Derived& derived,
                      std::span<const Reach> operands) {
  if (is_float(operand) || is_float(result)) return {derived.interval};
  const bool has_rule = result != DType::Bool && (bytes_of(result) >= 4 || (op != Op::Shl && op != Op::Shr));
  return reach_of(has_rule ? op : Op::Invalid, derived, operands);
}

// For the counter of a loop with this bound.
Reach counter_reach(const Reach& bound);

}  // namespace uir
