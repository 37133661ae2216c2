// Lowering: any verified program to a tree of scalar loops.
//
// A shaped value becomes a way to compute one element from its coordinates. Movement ops only change the
// coordinates, and element-wise ops join the expression of their consumer, so most values never reach memory.
// One that does, a stage, gets a buffer and a loop nest of its own.
#pragma once

#include <map>

#include "passes/tree/tree.h"
#include "verifier/analysis.h"

namespace uir {

enum class ReduceStyle : uint8_t {
  Strided,  // step through the source where it lies
  Permute,  // first copy it with the reduced axes last
};

struct LowerOptions {
  ReduceStyle reduce = ReduceStyle::Strided;

  // True to give a value a buffer, false to compute it where it is used, whatever lowering would choose.
  std::map<Id, bool> stored = {};

  // Keeps each detach, and has a value that is stored as fixed point keep its slope.
  bool for_gradient = false;
};

LoopTree lower(const Analysis& analysis, const LowerOptions& options = {});

}  // namespace uir
