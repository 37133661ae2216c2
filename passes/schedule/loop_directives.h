// Carries out the directives that rewrite loops.
#pragma once

#include <map>

#include "passes/refusal.h"
#include "passes/schedule/schedule.h"

namespace uir {

// By the first loop that each names. All lie in one array, in line order.
using DirectivesByLoop = std::map<LoopId, std::vector<const Directive*>>;

// What to say of it depends on the whole tree, which is in pieces when this is thrown.
struct MissingLoop {
  LoopId first;  // of the directive
  LoopId missing;
};

struct LoopContext {
  LoopTree& tree;
  Conflicts& conflicts;
  bool relaxed_math;
  StageId stage;          // whose loops the directives are for
  size_t size_elsewhere;  // of what has been scheduled, and is not in the tree just now
};

// Goes through the directives, and applies each to those of the stage's loops that bear its first name.
// Gives the ones that found a loop. `starting` is told of each first, since it may throw a Refusal or a
// MissingLoop.
std::vector<const Directive*> apply_to_loops(const LoopContext& context, const DirectivesByLoop& directives,
                                             const std::function<void(const Directive&)>& starting);

// Says that no loop has this name, and which do exist.
Refusal unknown_loop(const LoopTree& tree, const std::string& name);

Refusal refusal_for(const MissingLoop& error, const LoopTree& tree);

}  // namespace uir
