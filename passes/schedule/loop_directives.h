// Carries out the directives that rewrite loops.
#pragma once

#include "passes/schedule/schedule.h"

namespace uir {

struct LoopContext {
  LoopTree& tree;
  Conflicts& conflicts;
  bool relaxed_math;
  std::string stage;  // whose loops the directive is for; empty for the program's own ranges
};

// Applies the directive to each of the stage's loops that bears its first name, and gives whether there was
// one. Throws a Refusal if it cannot be done.
bool apply_to_loops(const LoopContext& context, const Directive& directive);

// Says that no loop has this label, and which do exist.
[[noreturn]] void refuse_unknown_loop(const LoopTree& tree, const std::string& label);

}  // namespace uir
