// The iterations of a loop in which its clamps and masks do nothing.
#pragma once

#include "passes/tree/walk.h"

namespace uir {

// A clamp, a comparison or a division of indices, which a narrower interval may do away with.
bool is_test(Expr part);

// The widest stretch around the middle of the counter's values for which as few of `tests` are left as for
// the middle itself. All its values, if no stretch has fewer.
Interval interior_of(Exprs& exprs, Expr counter, const std::vector<Expr>& tests);

// The same for a loop whose count is free: how many iterations at each end are not of the interior.
struct Margins {
  int64_t before = 0;
  int64_t after = 0;
};
Margins margins_of(Exprs& exprs, Expr counter, const Formula& count, const std::vector<Expr>& tests);

}  // namespace uir
