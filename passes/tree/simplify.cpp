// Sums of counters are kept in one form, so that like terms cancel. A div or a mod sheds the terms that it
// divides, and a quotient and its remainder join up again. Intervals remove clamps and masks.
//
//   (i*12 + j) / 4   =>   i*3 + j/4          (k/4)*4 + k mod 4   =>   k
#include "passes/tree/simplify.h"

#include <numeric>

#include "passes/tree/linear.h"

namespace uir {
namespace {

bool is_index(Expr expr) {
  return (expr->dtype == DType::I32 || expr->dtype == DType::I64) && !expr->is_data;
}

// The divisor, if this is a div or a mod of something not negative by a positive constant; else 0.
Wide divisor_of(Expr expr, Op op) {
  const bool plain =
      expr->op == op && expr->operands[0]->interval.lo >= 0 && expr->operands[1]->is_constant();
  return plain ? std::max<Wide>(expr->operands[1]->interval.lo, 0) : 0;
}

// Joins one remainder with its quotient, or with its quotient's own remainder.
bool rejoin(Exprs& exprs, Linear& sum) {
  for (const auto& [rest, scale] : sum.terms) {
    const Wide by = divisor_of(rest, Op::Mod);
    if (by == 0) continue;
    const Expr whole = rest->operands[0];
    const Expr quotient = exprs.apply(Op::Div, whole, by);
    for (const auto& [other, other_scale] : sum.terms) {
      const Wide again = divisor_of(other, Op::Mod);
      const bool nested = again > 0 && other->operands[0] == quotient && by * again <= highest(whole->dtype);
      if (other_scale != scale * by || (other != quotient && !nested)) continue;
      const Linear joined = linear(
          nested ? exprs.unsimplified(Op::Mod, whole->dtype, {whole, exprs.integer(by * again, whole->dtype)})
                 : whole);
      const Wide factor = scale;
      for (Expr term : {rest, other}) sum.terms.erase(term);
      sum.add(joined, factor);
      return true;
    }
  }
  return false;
}

Expr simplify_sum(Exprs& exprs, Op op, Expr a, Expr b) {
  if (op == Op::Mul && a->is_constant() && !b->is_constant()) return exprs.apply(op, {b, a});
  if (op == Op::Add && a->is(0)) return b;
  if (op != Op::Neg && b->is(op == Op::Mul ? 1 : 0)) return a;
  if (!is_index(a) || !is_index(b)) return nullptr;
  if (op == Op::Mul &&
      (!b->is_constant() || b->interval.magnitude() > INT32_MAX || !fits(linear(a), DType::I32)))
    return nullptr;
  Linear sum;
  sum.add(linear(a), op == Op::Mul ? b->interval.lo : op == Op::Neg ? -1 : 1);
  if (op == Op::Add || op == Op::Sub) sum.add(linear(b), op == Op::Add ? 1 : -1);
  if (!fits(sum, a->dtype)) return nullptr;
  while (rejoin(exprs, sum)) {
  }
  return fits(sum, a->dtype) ? sum_of(exprs, sum, a->dtype) : nullptr;
}

// sum = by * multiples + rest, where the least value of the rest is in [0, by).
struct Division {
  Linear multiples;
  Linear rest;
};

Division divide(const Linear& sum, Wide by, bool splits_terms = false) {
  Division parts{{}, {sum.constant}};
  for (const auto& [term, scale] : sum.terms) {
    const Wide whole = splits_terms || scale % by == 0 ? scale / by : 0;
    if (whole != 0) parts.multiples.terms[term] = whole;
    if (whole * by != scale) parts.rest.terms[term] = scale - whole * by;
  }
  parts.multiples.constant = floor_div(interval_of(parts.rest).lo, by);
  parts.rest.constant -= parts.multiples.constant * by;
  return parts;
}

// As the start of a shifted tile is, when the tile and the extent are.
bool is_multiple_of(Expr expr, Wide by, int depth = 3) {
  if (expr->may_wrap || depth == 0) return false;
  if (expr->is_free_size_formula()) {
    const Formula& value = expr->ends->lo;
    return value.constant % by == 0 &&
           std::ranges::all_of(value.terms, [&](const auto& term) { return term.second % by == 0; });
  }
  const auto divides = [&](Expr part) { return is_multiple_of(part, by, depth - 1); };
  if (expr->op == Op::Min || expr->op == Op::Max) return std::ranges::all_of(expr->operands, divides);
  const Linear sum = linear(expr);
  return sum.constant % by == 0 && std::ranges::all_of(sum.terms, [&](const auto& term) {
           return term.second % by == 0 || (term.first != expr && divides(term.first));
         });
}

Expr simplify_division(Exprs& exprs, Op op, Expr a, Expr b) {
  if (op == Op::Div && b->is(1)) return a;
  if (b->is_free_size_formula() && b->interval.lo > 0 && a->interval.lo >= 0) {
    if (a->reach().is_within(b->ends->lo - 1)) return op == Op::Mod ? a : exprs.integer(0, a->dtype);
    const auto parts = is_index(a) ? by_rows(TreeValues(), linear(a)) : std::nullopt;
    if (parts && b->equals(parts->pitch) && fits(parts->row, a->dtype) && fits(parts->column, a->dtype))
      return sum_of(exprs, op == Op::Div ? parts->row : parts->column, a->dtype);
  }
  if (!b->is_constant() || b->interval.lo <= 0 || a->interval.lo < 0) return nullptr;
  const Wide by = b->interval.lo;
  const DType dtype = a->dtype;
  if (op == Op::Mod && a->interval.hi < by) return a;
  if (!is_index(a)) return nullptr;

  if (const Wide first = divisor_of(a, Op::Div); op == Op::Div && first > 0 && first * by <= highest(dtype)) {
    return exprs.apply(Op::Div, a->operands[0], first * by);
  }
  if (const Wide first = divisor_of(a, Op::Mod); first > 0 && first % by == 0) {
    const Expr inner = exprs.apply(op, a->operands[0], by);
    return op == Op::Mod ? inner : exprs.apply(Op::Mod, inner, first / by);
  }
  const Linear sum = linear(a);
  // (i + 7k) mod 6 is i + k, if that is below 6.
  const Division thorough = divide(sum, by, true);
  const Division parts = interval_of(thorough.rest).hi < by ? thorough : divide(sum, by);
  if (!fits(parts.multiples, dtype) || !fits(parts.rest, dtype)) return nullptr;
  if (!parts.multiples.terms.empty() || parts.multiples.constant != 0) {
    const Expr rest = exprs.apply(op, sum_of(exprs, parts.rest, dtype), by);
    return op == Op::Mod ? rest : exprs.add(sum_of(exprs, parts.multiples, dtype), rest);
  }
  // (min(16i, 2n) + j) / 2 is min(16i, 2n) / 2 + j / 2.
  for (const auto& [term, scale] : sum.terms) {
    if (term->op != Op::Min || term == a || scale != 1 || term->interval.lo < 0) continue;
    const Linear rest = Linear(sum).add(linear(term), -1);
    if (interval_of(rest).lo < 0 || !fits(rest, dtype) || !is_multiple_of(term, by)) continue;
    const Expr own = exprs.apply(op, sum_of(exprs, rest, dtype), by);
    return op == Op::Mod ? own : exprs.add(exprs.apply(op, term, by), own);
  }
  // (4i + j) / 8 is i / 2 if j is below 4.
  for (const auto& [term, scale] : sum.terms) {
    const Wide factor = std::gcd(static_cast<int64_t>(scale), static_cast<int64_t>(by));
    const Division fine = divide(sum, factor);
    if (factor == 1 || interval_of(fine.rest).hi >= factor || !fits(fine.multiples, dtype) ||
        !fits(fine.rest, dtype))
      continue;
    const Expr coarse = exprs.apply(op, sum_of(exprs, fine.multiples, dtype), by / factor);
    return op == Op::Div ? coarse
                         : exprs.add(exprs.apply(Op::Mul, coarse, factor), sum_of(exprs, fine.rest, dtype));
  }
  return nullptr;
}

// The interval of a - b. Values from memory are not cancelled against each other: that would save next to
// nothing, and hide which inputs an output is made from.
Interval gap(Expr a, Expr b) {
  return a->is_data || b->is_data ? (a->reach() + b->reach() * Reach{{-1, -1}}).interval : difference(a, b);
}

Expr simplify_extreme(Exprs& exprs, Op op, Expr a, Expr b) {
  const Interval apart = gap(a, b);
  if (apart.hi <= 0) return op == Op::Min ? a : b;
  if (apart.lo >= 0) return op == Op::Min ? b : a;
  const auto is_limit = [](Expr expr) { return expr->is_constant() || expr->is_free_size_formula(); };
  if (a->is_constant() || (is_limit(a) && !is_limit(b))) return exprs.apply(op, {b, a});
  if (a->op == op && is_limit(b) && is_limit(a->operands[1]) &&
      (!is_limit(a->operands[0]) || (b->is_constant() && a->operands[1]->is_constant())))
    return exprs.apply(op, {a->operands[0], exprs.apply(op, {a->operands[1], b})});
  return nullptr;
}

Expr simplify_comparison(Exprs& exprs, Op op, Expr a, Expr b) {
  const Interval apart = gap(a, b);
  const Interval holding = op == Op::CmpLt   ? Interval{apart.lo, -1}
                           : op == Op::CmpLe ? Interval{apart.lo, 0}
                                             : Interval{0, 0};
  if (holding.holds(apart)) return exprs.integer(op == Op::CmpNe ? 0 : 1, DType::Bool);
  if (holding.lo > holding.hi || !holding.meets(apart))
    return exprs.integer(op == Op::CmpNe ? 1 : 0, DType::Bool);
  return nullptr;
}

Expr simplify_logic(Op op, Expr a, Expr b) {
  if (a->is_constant()) std::swap(a, b);
  if (op == Op::And ? a->dtype == DType::Bool && b->is(1) : b->is(0)) return a;
  return op == Op::Or && a->dtype == DType::Bool && b->is(1) ? b : nullptr;
}

}  // namespace

bool keeps_value(Expr expr) {
  if (expr->op != Op::Cast || !is_integer(expr->operands[0]->dtype)) return false;
  if (is_integer(expr->dtype)) return !expr->may_wrap;
  return is_float(expr->dtype) && !is_half(expr->dtype) && bytes_of(expr->operands[0]->dtype) <= 2;
}

Expr simplify(Exprs& exprs, Op op, const std::vector<Expr>& operands) {
  const Expr a = operands[0];
  const Expr b = operands.back();
  if (op == Op::Where) {
    if (a->is_constant()) return operands[a->is(1) ? 1 : 2];
    if (operands[1] == b) return b;
    return b->dtype == DType::Bool && operands[1]->is(1) && b->is(0) ? a : nullptr;
  }
  // Narrow values fill more lanes.
  if ((op == Op::Min || op == Op::Max) && a->is_data && keeps_value(a) && keeps_value(b) &&
      a->operands[0]->dtype == b->operands[0]->dtype && bytes_of(a->operands[0]->dtype) < bytes_of(a->dtype))
    return exprs.cast(a->dtype, exprs.apply(op, {a->operands[0], b->operands[0]}));
  if (is_float(a->dtype) || (a->is_constant() && b->is_constant())) return nullptr;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg: return simplify_sum(exprs, op, a, b);
    case Op::Div:
    case Op::Mod: return simplify_division(exprs, op, a, b);
    case Op::Min:
    case Op::Max: return simplify_extreme(exprs, op, a, b);
    case Op::Abs: return a->interval.lo >= 0 ? a : a->interval.hi <= 0 ? exprs.apply(Op::Neg, {a}) : nullptr;
    case Op::And:
    case Op::Or:
    case Op::Xor: return simplify_logic(op, a, b);
    case Op::Not: return a->op == Op::Not ? a->operands[0] : nullptr;
    case Op::Shl:
    case Op::Shr: return b->is(0) ? a : nullptr;
    default: return is_comparison(op) ? simplify_comparison(exprs, op, a, b) : nullptr;
  }
}

}  // namespace uir
