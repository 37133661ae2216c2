// Recognizes offsets such as clamp(2*i + t - 1), and says them with pad, shrink and window.
#pragma once

#include <optional>

#include "passes/gradient/copier.h"

namespace uir::autodiff {

// A start plus multiples of at most two counters, which then goes through some steps.
struct Pattern {
  struct Counter {
    Id range;
    Size count;
    Size scale;  // not 0
  };
  struct Step {
    Op op;  // Add, Min, Max or Mod
    Size operand;
  };

  Size start = 0;
  std::vector<Counter> counters = {};
  std::vector<Step> steps = {};

  bool is_shifted_counter() const { return steps.empty() && counters.size() == 1 && counters[0].scale == 1; }
};

// Only the counters of `nest` and of the loops in it may occur. Their bounds must be static.
std::optional<Pattern> pattern_of(const Analysis& source, const Copier& copies, Id nest, Id offset);

// The elements of `table` at a pattern for each axis, with an axis for each of `loops`. No counter may be in
// two patterns.
Term look_up(Term table, const std::vector<Pattern>& patterns, const std::vector<Id>& loops);

}  // namespace uir::autodiff
