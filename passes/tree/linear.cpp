#include "passes/tree/linear.h"

namespace uir {
namespace {

// `budget` keeps long or much-shared sums from taking long.
void collect(Expr expr, Wide scale, Linear& sum, int& budget) {
  const std::vector<Expr>& in = expr->operands;
  const bool open = is_signed(expr->dtype) && !expr->may_wrap &&
                    Interval::point(scale).magnitude() < Wide{1} << 31 && budget-- > 0;
  const auto is_factor = [](Expr factor) {
    return factor->is_constant() && factor->interval.magnitude() < Wide{1} << 31;
  };
  if (expr->is_constant() || expr->interval.is_point()) {
    sum.constant += expr->interval.lo * scale;
  } else if (open && (expr->op == Op::Add || expr->op == Op::Sub)) {
    collect(in[0], scale, sum, budget);
    collect(in[1], expr->op == Op::Add ? scale : -scale, sum, budget);
  } else if (open && expr->op == Op::Neg) {
    collect(in[0], -scale, sum, budget);
  } else if (open && expr->op == Op::Mul && is_factor(in[1])) {
    collect(in[0], scale * in[1]->interval.lo, sum, budget);
  } else if ((sum.terms[expr] += scale) == 0) {
    sum.terms.erase(expr);
  }
}

}  // namespace

Linear& Linear::add(const Linear& other, Wide scale) {
  constant += other.constant * scale;
  for (const auto& [term, own] : other.terms) {
    if ((terms[term] += own * scale) == 0) terms.erase(term);
  }
  return *this;
}

Wide Linear::scale_of(Expr term) const {
  const auto found = terms.find(term);
  return found == terms.end() ? 0 : found->second;
}

Interval Linear::interval() const {
  Interval total = Interval::point(constant);
  for (const auto& [term, scale] : terms) total = total + term->interval * scale;
  return total;
}

bool Linear::fits(DType dtype) const {
  Interval reach = hull(Interval::point(0), Interval::point(constant));
  for (const auto& [term, scale] : terms) {
    const Interval product = term->interval * scale;
    if (Interval::point(scale).magnitude() > highest(dtype) || product.magnitude() > highest(dtype))
      return false;
    reach = reach + hull(Interval::point(0), product);
  }
  return reach.magnitude() <= highest(dtype);
}

Linear linear(Expr expr) {
  Linear sum;
  int budget = 48;
  collect(expr, 1, sum, budget);
  return sum;
}

Expr sum_of(Exprs& exprs, const Linear& sum, DType dtype) {
  const auto raw = [&](Op op, Expr a, Expr b) { return exprs.unsimplified(op, dtype, {a, b}); };
  const auto times = [&](Expr term, Wide scale) {
    return scale == 1 ? term : raw(Op::Mul, term, exprs.integer(scale, dtype));
  };
  Expr total = nullptr;
  for (const auto& [term, scale] : sum.terms) {
    if (scale > 0) total = total ? raw(Op::Add, total, times(term, scale)) : times(term, scale);
  }
  const bool constant_first = !total;
  if (constant_first) total = exprs.integer(sum.constant, dtype);
  for (const auto& [term, scale] : sum.terms) {
    if (scale < 0) total = raw(Op::Sub, total, times(term, -scale));
  }
  return constant_first || sum.constant == 0 ? total
                                             : raw(Op::Add, total, exprs.integer(sum.constant, dtype));
}

}  // namespace uir
