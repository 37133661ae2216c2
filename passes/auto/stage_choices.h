// What -O decides before any loop: which values get buffers, and which terms go in pairs.
#pragma once

#include "passes/auto/draft.h"
#include "passes/auto/nest_planner.h"

namespace uir {

// Plans a nest of some tree.
using PlanOf = std::function<NestPlan(const LoopTree&, const Node&, Role)>;

// Each keeps its directives in the draft, and leaves the tree as they make it.

// Gives buffers to the operands of products and gathers.
void choose_stores(Draft& draft, LoopTree& tree, const PlanOf& plan);

// Recomputes a stage in its readers' registers, where that is cheaper than a trip through the cache. An
// `eagerness` above 1 accepts a loss.
void choose_inlining(Draft& draft, LoopTree& tree, const PlanOf& plan, const Target& target,
                     double eagerness);

// Takes the terms of a product of narrow integers two at a time, if that is cheaper.
void choose_pairs(Draft& draft, LoopTree& tree, const PlanOf& plan);

}  // namespace uir
