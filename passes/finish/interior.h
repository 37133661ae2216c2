// The iterations of a loop in which its clamps and masks do nothing.
#pragma once

#include "passes/tree/walk.h"

namespace uir {

// A clamp, a comparison or a division of indices, which a narrower interval may do away with.
bool is_test(Expr part);

// The widest stretch around the middle of the counter's values for which as few of `tests` are left as for
// the middle itself. All its values, if no stretch has fewer.
Interval interior_of(Exprs& exprs, Expr counter, const std::vector<Expr>& tests);

}  // namespace uir
