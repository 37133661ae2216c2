// Movement ops as index arithmetic: from an element's coordinates in the result to those in the source.
#pragma once

#include "passes/tree/expr.h"
#include "verifier/analysis.h"

namespace uir {

using Coordinates = std::vector<Expr>;

Coordinates broadcast_source(Exprs& exprs, const Coordinates& at, const Extents& source);
Coordinates reshape_source(Exprs& exprs, const Coordinates& at, const Extents& shape, const Extents& source);
Coordinates shrink_source(Exprs& exprs, const Coordinates& at, const Extents& shape, Coordinates offsets);

// For reshape, permute, flip, expand and window.
Coordinates moved_source(Exprs& exprs, const Analysis& analysis, Id id, const Coordinates& at);

// The coordinates are always within the source. For a constant pad, `inside` says whether they are the real
// ones.
struct PaddedSource {
  Coordinates at;
  Expr inside;
};

PaddedSource pad_source(Exprs& exprs, const Analysis& analysis, Id pad, const Coordinates& at);

}  // namespace uir
