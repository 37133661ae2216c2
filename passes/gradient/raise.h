// The opposite of lowering: loop nests become tensor statements. Run backwards, a loop that reads a[i + t]
// would add to d_a[i + t], in an order that no thread can share. As a window it has a gradient that is a
// stencil.
#pragma once

#include "verifier/analysis.h"

namespace uir::autodiff {

// The same results, but for the rounding of sums. The params keep their slots.
Program raise_loops(const Analysis& analysis);

}  // namespace uir::autodiff
