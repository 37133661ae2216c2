// Carries out the directives that rewrite loops.
#pragma once

#include "passes/schedule/schedule.h"

namespace uir {

struct LoopDirective {
  LoopId subject;
  const Directive* directive;
};

struct LoopContext {
  LoopTree& tree;
  Conflicts& conflicts;
  bool relaxed_math;
  StageId stage;  // whose loops the directives are for
};

// Goes through the directives, and applies each to those of the stage's loops that bear its first name.
// Gives the ones that found a loop. `starting` is told of each first, since it may throw a Refusal.
std::vector<const Directive*> apply_to_loops(const LoopContext& context,
                                             const std::vector<LoopDirective>& directives,
                                             const std::function<void(const Directive&)>& starting);

// Says that no loop has this name, and which do exist.
[[noreturn]] void refuse_unknown_loop(const LoopTree& tree, const std::string& name);

}  // namespace uir
