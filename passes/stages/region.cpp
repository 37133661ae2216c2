// Sums, min, max and division by a constant all keep or reverse order, so bounds pass through them as
// expressions. Anything else falls back on its interval.
#include "passes/stages/region.h"

#include "passes/tree/linear.h"
#include "passes/tree/samples.h"
#include "verifier/dependence/describe.h"

namespace uir {
namespace {

Bounds by_interval(Exprs& exprs, Expr index) {
  return {exprs.integer(index->reach().lo()), exprs.integer(index->reach().hi())};
}

// The greatest value of an expression of counters. Its interval can be far too wide, as for clamp(i + 2) -
// clamp(i), so where the counters are few it is worked out for all of them.
Wide greatest(Expr expr) {
  const std::optional<Samples> samples = sample({expr}, 1 << 18);
  if (!samples) return expr->interval.hi;
  return static_cast<int64_t>(std::ranges::max(std::span(samples->of(expr), samples->count), {},
                                               [](Word word) { return static_cast<int64_t>(word); }));
}

// The least number from `lo` on that passes a test which all greater ones pass too; `hi` if no lower one
// does.
Wide least_passing(Wide lo, Wide hi, const std::function<bool(Wide)>& passes) {
  while (lo < hi) {
    const Wide middle = floor_div(lo + hi, 2);
    passes(middle) ? hi = middle : lo = middle + 1;
  }
  return hi;
}

// With free sizes there are too many cases to go through, so isl is asked for a bound, unless it is a long
// one.
Formula greatest_at_any_size(Expr expr, const std::vector<const Node*>& around) {
  const Wide short_enough =
      std::max<int64_t>(256, std::min<int64_t>(expr->reach().hi().typical() / 4, 1 << 16));
  Solver solver;
  const auto is_bound = [&](Wide bound) {
    Problem problem;
    Description<TreeValues> iteration({}, problem);
    for (const Node* loop : around) {
      if (!reads_memory(loop->value)) iteration.require_below(loop->variable, loop->value);
    }
    problem.require(problem.apply(Op::CmpLt, {problem.constant(bound), iteration.value(expr)}));
    return solver.solve(problem).verdict == Solution::Verdict::Impossible;
  };
  if (expr->interval.hi <= 8) return expr->interval.hi;
  if (expr->is_free_size_formula() && expr->ends->lo.typical() > 256) return expr->ends->lo;
  if (!is_bound(short_enough))
    return expr->reach().hi().typical() == expr->interval.hi && !expr->is_free_size_formula()
               ? expr->interval.hi
               : expr->reach().hi();
  return least_passing(0, std::min(short_enough, expr->interval.hi), is_bound);
}

// The end of all the indices, as a plain distance from the end of their axis if it is one.
Formula last_of(const std::vector<Expr>& indices, const Reach& anywhere, const Formula& extent) {
  constexpr Wide kNear = 64;
  const auto all_end_by = [&](Wide past) {
    return std::ranges::all_of(indices, [&](Expr index) {
      return at_most(index->reach().hi(), extent + past, index->reach().limits());
    });
  };
  if (extent.is_constant() || !all_end_by(kNear) || all_end_by(-kNear)) return anywhere.hi();
  return extent + least_passing(-kNear, kNear, all_end_by);
}

}  // namespace

Bounds bounds_of(Exprs& exprs, Expr index, const ExprSet& inner) {
  if (!index->is_data && !mentions_any(index, inner)) return {index, index};
  if (index->may_wrap || index->dtype != DType::I32 || index->operands.empty())
    return by_interval(exprs, index);
  const std::vector<Expr>& in = index->operands;
  if (index->op == Op::Min || index->op == Op::Max ||
      (index->op == Op::Div && in[1]->is_constant() && in[1]->number() > 0)) {
    const Bounds a = bounds_of(exprs, in[0], inner);
    const Bounds b = bounds_of(exprs, in[1], inner);
    return {exprs.apply(index->op, {a.lo, b.lo}), exprs.apply(index->op, {a.hi, b.hi})};
  }
  const Linear sum = linear(index);
  if (sum.terms.contains(index) || !fits(sum, DType::I32)) return by_interval(exprs, index);
  Bounds total = {exprs.integer(sum.constant), exprs.integer(sum.constant)};
  for (const auto& [term, scale] : sum.terms) {
    const Bounds own = bounds_of(exprs, term, inner);
    total.lo = exprs.add(total.lo, exprs.apply(Op::Mul, scale > 0 ? own.lo : own.hi, scale));
    total.hi = exprs.add(total.hi, exprs.apply(Op::Mul, scale > 0 ? own.hi : own.lo, scale));
  }
  return total;
}

Stretch stretch_of(Exprs& exprs, const std::vector<Expr>& indices, const ExprSet& inner,
                   const std::vector<const Node*>& around, const Formula& extent) {
  Bounds all = bounds_of(exprs, indices[0], inner);
  Reach anywhere = indices[0]->reach();
  for (Expr index : ExprSet(indices.begin(), indices.end())) {
    const Bounds own = bounds_of(exprs, index, inner);
    all = {exprs.apply(Op::Min, {all.lo, own.lo}), exprs.apply(Op::Max, {all.hi, own.hi})};
    anywhere = hull(anywhere, index->reach());
  }
  const Expr span = exprs.sub(all.hi, all.lo);
  const Formula length = (std::ranges::any_of(parts_of({span}), &ExprNode::is_free_size_formula)
                              ? greatest_at_any_size(span, around)
                              : greatest(span)) +
                         1;
  const Formula first =
      anywhere.lo().most() - anywhere.interval.lo < 64 ? anywhere.interval.lo : anywhere.lo();
  const Formula whole = greater(last_of(indices, anywhere, extent) - first + 1, 1);
  const bool is_whole =
      length.is_constant() ? length.constant >= whole.most() : length.typical() >= whole.typical();
  return is_whole ? Stretch{exprs.integer(first), whole} : Stretch{all.lo, greater(length, 1)};
}

Stretch aligned(Exprs& exprs, Stretch stretch, int64_t multiple, std::optional<int64_t> offset) {
  const Linear start = linear(stretch.start);
  const auto keeps_step = [&](const auto& term) { return term.second % multiple == 0; };
  if (offset && std::ranges::all_of(start.terms, keeps_step)) {
    const Wide back = start.constant - *offset - floor_div(start.constant - *offset, multiple) * multiple;
    stretch = {exprs.apply(Op::Sub, stretch.start, back), stretch.length + back};
  }
  return {stretch.start, rounded_up_quotient(stretch.length, multiple) * multiple};
}

Expr unclamped(Expr index, const Formula& extent) {
  Expr bare = index;
  if (bare->op == Op::Min && bare->operands[1]->equals(extent - 1)) bare = bare->operands[0];
  if (bare->op == Op::Max && bare->operands[1]->is(0)) bare = bare->operands[0];
  const Formula margin = extent + 64;  // beyond which computing the border over and over would cost too much
  return !bare->is_data && (bare->reach() + Reach::exactly(margin)).is_within(extent + margin * 2) ? bare
                                                                                                   : index;
}

}  // namespace uir
