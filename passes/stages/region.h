// Bounds inference: which part of a buffer one iteration of a loop reads.
#pragma once

#include <optional>

#include "passes/tree/walk.h"

namespace uir {

// The least and the greatest value of an index while the `inner` variables vary, in terms of the others.
struct Bounds {
  Expr lo;
  Expr hi;
};

Bounds bounds_of(Exprs& exprs, Expr index, const ExprSet& inner);

// A stretch along one axis whose start depends on outer counters and whose length does not.
struct Stretch {
  Expr start;
  Formula length;
};

// A stretch that holds all of these indices, in every iteration of the loops around.
Stretch stretch_of(Exprs& exprs, const std::vector<Expr>& indices, const ExprSet& inner,
                   const std::vector<const Node*>& around, const Formula& extent);

// The stretch, grown to a multiple in length. With an offset it also starts that far past a multiple, if each
// counter moves it by whole multiples.
Stretch aligned(Exprs& exprs, Stretch stretch, int64_t multiple, std::optional<int64_t> offset);

// The index before it was clamped to [0, extent), if it was.
Expr unclamped(Expr index, const Formula& extent);

}  // namespace uir
