// The chain rule for each op. Given `g`, the gradient of a result `y`, each function gives that of one
// operand, in the operand's shape.
#pragma once

#include "passes/gradient/terms.h"

namespace uir::autodiff {

// Nothing where the gradient is 0. `is_masked` says that `g` may be 0 because `y` was discarded, in which
// case the operands may be anything, even NaN.
Term through_arithmetic(Term y, size_t operand, Term g, bool is_masked);

Term through_movement(Term y, size_t operand, Term g);

// For the value that a reduce, a scan or a scatter folds.
Term through_fold(Term y, Term g, bool is_masked);

// Undoes a broadcast from `shape`.
Term summed_to(Term g, const Sizes& shape);

// Whether `x` could be the one that a min or a max chose as `y`.
inline Term could_win(Term x, Term y) { return compute(Op::Or, {equal(x, y), is_nan(x)}); }

// `share` is `g` times a slope. This makes it 0 where `g` is, even if the slope is infinite or NaN.
inline Term keeping_zeros(Term share, Term g) { return unless(equal(g, like(g, 0)) & is_nan(share), share); }

}  // namespace uir::autodiff
