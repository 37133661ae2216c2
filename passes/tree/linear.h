// An integer expression as a constant plus multiples of other expressions.
#pragma once

#include <map>

#include "passes/tree/expr.h"

namespace uir {

struct Linear {
  Wide constant = 0;
  std::map<Expr, Wide, BySerial> terms = {};  // no scale is 0

  Linear& add(const Linear& other, Wide scale = 1);
  Wide scale_of(Expr term) const;
  Interval interval() const;

  // Whether no order of summing the terms can leave `dtype`.
  bool fits(DType dtype) const;
};

// Looks through add, sub, neg and mul by a constant, where they cannot wrap.
Linear linear(Expr expr);

// The interval of a - b, with what they have in common cancelled.
inline Interval difference(Expr a, Expr b) { return linear(a).add(linear(b), -1).interval(); }

// The one spelling of a sum: terms in their order of making, then the constant.
Expr sum_of(Exprs& exprs, const Linear& sum, DType dtype);

}  // namespace uir
