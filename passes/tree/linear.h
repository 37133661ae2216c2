// An integer expression as an affine form of other expressions.
#pragma once

#include "passes/tree/expr.h"
#include "verifier/dependence/values.h"

namespace uir {

// Expressions, as the verifier's analyses see them.
struct TreeValues {
  using Value = Expr;
  using Order = BySerial;

  static Op op(Expr expr) { return expr->op; }
  static DType dtype(Expr expr) { return expr->dtype; }
  static Interval interval(Expr expr) { return expr->interval; }
  static Reach reach(Expr expr) { return expr->reach(); }
  static bool may_wrap(Expr expr) { return expr->may_wrap; }
  static size_t arity(Expr expr) { return expr->operands.size(); }
  static Expr operand(Expr expr, size_t position) { return expr->operands[position]; }

  static LeafAxis leaf_axis(Expr origin) {
    return {origin->bits, origin->operands[2]->number(), origin->operands[3]->bits};
  }

  // The terms of a sum keep its dtype, and may be negated, so that it can be built again.
  static bool opens(Expr expr) { return is_signed(expr->dtype) && expr->op != Op::Cast; }
};

using Linear = AffineOf<TreeValues>;

Linear linear(Expr expr);
inline Interval interval_of(const Linear& sum) { return reach_of(TreeValues(), sum).interval; }

// Whether no order of summing the terms can leave `dtype`.
bool fits(const Linear& sum, DType dtype);

// The interval of a - b, with what they have in common cancelled.
inline Interval difference(Expr a, Expr b) { return interval_of(linear(a).add(linear(b), -1)); }

// The one spelling of a sum: terms in their order of making, then the constant.
Expr sum_of(Exprs& exprs, const Linear& sum, DType dtype);

}  // namespace uir
