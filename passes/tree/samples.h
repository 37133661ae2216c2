// Expressions of counters, worked out for every combination of those counters.
#pragma once

#include <optional>
#include <unordered_map>

#include "passes/tree/expr.h"

namespace uir {

struct Samples {
  size_t count = 1;
  std::unordered_map<Expr, std::vector<Word>> columns = {};

  // Null for an expression that is no part of those that were sampled.
  const Word* of(Expr expr) const { return columns.contains(expr) ? columns.at(expr).data() : nullptr; }
};

// Nothing if there are more than `most` combinations, or if something is loaded.
std::optional<Samples> sample(const std::vector<Expr>& roots, size_t most);

}  // namespace uir
