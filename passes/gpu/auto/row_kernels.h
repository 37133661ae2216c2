// Stages that work on the same rows, as those of a softmax, a norm or an attention do, can be one kernel.
// Each block takes a few rows through all of them, and what they hand on stays in its shared memory.
#pragma once

#include "passes/auto/nest_planner.h"
#include "passes/gpu/auto/kernel_fusion.h"

namespace uir {

// For several sets of stages that end in the host, and several numbers of rows.
std::vector<KernelPlan> row_kernels(const FusionContext& context, const Nest& host,
                                    const FreeLoops& free_loops);

}  // namespace uir
