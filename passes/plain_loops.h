// Lowering with no schedule: the loops as a person would write them, for reading.
#pragma once

#include "passes/schedule/apply.h"

namespace uir {

LoopTree plain_loops(const Analysis& analysis, const PassOptions& options);

}  // namespace uir
