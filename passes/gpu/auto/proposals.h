// The ways to run one loop nest by itself on a GPU.
#pragma once

#include "passes/gpu/auto/kernel_plans.h"

namespace uir {

// Some may be refused.
std::vector<Proposal> proposals_for(Exprs& exprs, Conflicts& conflicts, const Node& first,
                                    const PassOptions& options);

// Has the block's threads share the long loops of each of a band's iterations.
Directives rows_in_block(const Loops& band);

}  // namespace uir
