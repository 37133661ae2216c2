// Rough costs, in vector instructions, by which the automatic scheduler compares its choices.
#pragma once

#include "passes/target.h"
#include "passes/tree/walk.h"

namespace uir {

// A loop that is best written out in full, with all the loops inside it.
bool is_short(const Node& loop);

// The cost of one iteration of `loop`, which is `body` in the end, if `lanes` of them run as one vector.
double vector_cost(const Node& loop, Nodes body, int lanes);

struct Tile {
  int rows = 1;
  int columns = 1;  // in vectors
  double cost = 0;  // of one vector of outputs
};

// The best register tile for `body`, which runs for each iteration of `row`, if there is one, and of
// `column`.
Tile choose_tile(Exprs& exprs, const Node* row, const Node& column, Nodes body, int lanes,
                 const Target& target);

}  // namespace uir
