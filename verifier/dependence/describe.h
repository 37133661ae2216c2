// The arithmetic that the solver can follow exactly.
#pragma once

#include <functional>
#include <optional>

#include "verifier/dependence/solver.h"

namespace uir {

// An op that is known not to wrap.
struct Arithmetic {
  Op op;
  DType operand;  // of the last operand
  DType result;
  std::vector<Interval> operands = {};
};

// Its result as a node, or nothing if isl cannot express it. `operand` gives an operand's node when asked.
std::optional<Problem::Node> describe(Problem& problem, const Arithmetic& arithmetic,
                                      const std::function<Problem::Node(size_t)>& operand);

}  // namespace uir
