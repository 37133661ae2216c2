// A product on a GPU: some outputs share an operand along one side of a tile, and others share one along the
// other. A side may be several loops, as a convolution's pixels are.
#pragma once

#include "passes/gpu/auto/kernel_plans.h"

namespace uir {

struct GpuProduct {
  Loops band;
  Loops batch;  // what all operands depend on
  Loops rows;
  Loops columns;
  std::vector<Loops> folds;  // each a perfect nest
};

std::optional<GpuProduct> product_in(const Loops& band);

// A few tilings that suit its size.
std::vector<Proposal> product_proposals(const GpuProduct& product, const PassOptions& options);

// For one that lies within a block, which goes through its tiles in turn.
Directives product_in_block(const GpuProduct& product);

}  // namespace uir
