// The one place that calls isl.
#pragma once

#include "verifier/dependence/problem.h"

namespace uir {

// The answer depends on nothing but the problem. It is TooHard if isl runs out of steps.
Solution ask_isl(const Problem& problem);

}  // namespace uir
