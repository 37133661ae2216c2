// The interior is found by asking the simplifier, in a binary search for each end.
#include "passes/finish/interior.h"

#include "passes/tree/rewriter.h"

namespace uir {
namespace {

size_t tests_left(Exprs& exprs, Expr counter, const std::vector<Expr>& tests, Interval iterations) {
  const Expr narrow = exprs.counter("", exprs.integer(iterations.hi - iterations.lo + 1));
  Rewriter rewrite(exprs);
  rewrite.replace(counter, exprs.apply(Op::Add, narrow, iterations.lo));
  std::vector<Expr> rewritten(tests.size());
  std::ranges::transform(tests, rewritten.begin(), [&](Expr test) { return rewrite(test); });
  return std::ranges::count_if(parts_of(rewritten), is_test);
}

}  // namespace

bool is_test(Expr part) {
  const bool chooses = part->op == Op::Min || part->op == Op::Max || part->op == Op::Div ||
                       part->op == Op::Mod || part->op == Op::Abs || is_comparison(part->op);
  return chooses && !part->is_data && !is_float(part->operands[0]->dtype);
}

Interval interior_of(Exprs& exprs, Expr counter, const std::vector<Expr>& tests) {
  const auto left = [&](Interval iterations) { return tests_left(exprs, counter, tests, iterations); };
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
