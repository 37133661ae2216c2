// The rules of the gradient know plain loads and stores. A program with others is first lowered to loops of
// those.
#pragma once

#include "verifier/analysis.h"

namespace uir::autodiff {

// Nothing if it has no accumulate, mask or view of fields. Throws a GradientError for a sparse buffer.
std::optional<Analysis> with_plain_accesses(const Analysis& analysis);

}  // namespace uir::autodiff
