// What goes into one kernel. It starts from some outputs, and takes in each stage that only it reads, as long
// as the halos recompute little and fit in shared memory.
#pragma once

#include "passes/gpu/auto/kernel_plans.h"

namespace uir {

// A nest that is one grid.
struct Member {
  const Nest* nest;
  Grid grid;

  const std::string& label() const { return nest->node->name(); }
};

struct KernelPlan {
  Directives directives = {};
  std::string reason = {};
  std::vector<const Nest*> nests = {};     // that it takes care of, from the last back
  std::vector<Member> members = {};        // the same, if they are tiled
  std::set<std::string> shared = {};       // the buffers in shared memory
  std::vector<std::string> left_out = {};  // stages that only this kernel reads, and that it has not taken in
  bool overflowed = false;                 // a smaller tile might take in more
};

struct FusionContext {
  const LoopTree& tree;
  const std::vector<Nest>& nests;
  Conflicts& conflicts;

  // These nests alone, under the directives. Nothing if one is refused.
  std::function<std::optional<LoopTree>(std::vector<const Nest*>, const Directives&)> attempt;
  std::function<double(const Nest&)> cycles_alone;
};

std::optional<Member> member_of(Conflicts& conflicts, const Nest& nest);

// For grids that share nothing between their elements.
Tiling plain_tiling(Exprs& exprs, const std::vector<Grid>& grids);

// The first output is the host, in whose blocks the others run.
KernelPlan fused_kernel(const FusionContext& context, const std::vector<Member>& outputs);

}  // namespace uir
