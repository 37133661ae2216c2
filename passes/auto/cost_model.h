// Rough costs, in vector instructions, by which the automatic scheduler compares its choices.
#pragma once

#include "passes/target.h"
#include "passes/tree/walk.h"

namespace uir {

inline constexpr double kFork = 3000;      // cycles to hand a loop to the threads, and wait for them
inline constexpr int64_t kTermsAPass = 8;  // of a sum whose totals are in memory

// To read or write a byte of something so large, beyond what that costs in the second-level cache.
double cycles_a_byte(double size, const Target& target);

// To fetch a cache line of something so large, which is too far from the last one for the CPU to foresee.
double cycles_a_jump(double size, const Target& target);

// Instructions for one vector along `column`, from or to this place.
double access_cost(Expr place, const Node& column, int lanes);

// How many iterations can read this place side by side. Rows that lie a multiple of 4 KiB apart all fall in
// one set of the first-level cache, which has eight ways.
int64_t rows_in_cache(Expr place, Expr counter);

// A loop that is best written out in full, with all the loops inside it.
bool is_short(const Node& loop);

// Its operations, loads and stores, where the iterations of a short loop share what they have in common.
double scalar_cost(Exprs& exprs, const Node& nest);

// The cost of one iteration of `loop`, which is `body` in the end, if `lanes` of them run as one vector.
double vector_cost(const Node& loop, Nodes body, int lanes);

struct Tile {
  int rows = 1;
  int columns = 1;  // in vectors
  double cost = 0;  // of one vector of outputs
};

// The best register tile for `body`, which runs for each iteration of `row`, if there is one, and of
// `column`. The nest has so many `vectors` of outputs, which must pay for the tile's code.
Tile choose_tile(Exprs& exprs, const Node* row, const Node& column, Nodes body, int lanes, double vectors,
                 const Target& target);

}  // namespace uir
