// The interior is found by asking the simplifier, in a binary search for each end.
#include "passes/finish/interior.h"

#include "passes/tree/rewriter.h"

namespace uir {
namespace {

size_t tests_left(Exprs& exprs, Expr counter, const std::vector<Expr>& tests, Wide first,
                  const Formula& last) {
  const Expr narrow = exprs.counter("", exprs.integer(last - first + 1));
  Rewriter rewrite(exprs);
  rewrite.replace(counter, exprs.apply(Op::Add, narrow, first));
  std::vector<Expr> rewritten(tests.size());
  std::ranges::transform(tests, rewritten.begin(), [&](Expr test) { return rewrite(test); });
  return std::ranges::count_if(parts_of(rewritten), is_test);
}

}  // namespace

bool is_test(Expr part) {
  const bool chooses = part->op == Op::Min || part->op == Op::Max || part->op == Op::Div ||
                       part->op == Op::Mod || part->op == Op::Abs || is_comparison(part->op);
  return chooses && !part->is_data && !part->is_free_size_formula() && !is_float(part->operands[0]->dtype);
}

Margins margins_of(Exprs& exprs, Expr counter, const Formula& count, const std::vector<Expr>& tests) {
  const auto left = [&](Margins margins) {
    return tests_left(exprs, counter, tests, margins.before, count - 1 - margins.after);
  };
  const int64_t widest = std::clamp<int64_t>(count.typical() / 3, 1, 64);
  Margins margins{widest, widest};
  const size_t least = left(margins);
  if (least >= left({})) return {};
  for (int64_t Margins::*side : {&Margins::before, &Margins::after}) {
    for (int64_t bad = -1; margins.*side - bad > 1;) {
      Margins trial = margins;
      trial.*side = bad < 1 ? bad + 1 : (margins.*side + bad) / 2;
      (left(trial) <= least ? margins.*side : bad) = trial.*side;
    }
  }
  return margins;
}

Interval interior_of(Exprs& exprs, Expr counter, const std::vector<Expr>& tests) {
  const auto left = [&](Interval iterations) {
    return tests_left(exprs, counter, tests, iterations.lo, iterations.hi);
  };
  const Interval all = counter->interval;
  Interval interior = all.hi == 2 ? Interval{1, 1} : Interval{all.hi / 3, all.hi - all.hi / 3};
  const size_t least = left(interior);
  if (least >= left(all)) return all;
  for (Wide bad = -1; interior.lo - bad > 1;) {
    const Wide middle = (interior.lo + bad) / 2;
    (left({middle, interior.hi}) <= least ? interior.lo : bad) = middle;
  }
  for (Wide bad = all.hi + 1; bad - interior.hi > 1;) {
    const Wide middle = (interior.hi + bad) / 2;
    (left({interior.lo, middle}) <= least ? interior.hi : bad) = middle;
  }
  return interior;
}

}  // namespace uir
