// How a loop nest can be laid over a GPU's grid, going by its strides and dependences alone.
#pragma once

#include "passes/auto/nest_shapes.h"
#include "passes/loops/conflicts.h"
#include "passes/tree/measure.h"

namespace uir {

// The perfectly nested loops from `first` on, as far as they are independent.
Loops independent_from(Conflicts& conflicts, const Node& first);

struct Grid {
  const Node* column;         // along which neighbouring threads store to neighbouring elements
  const Node* row = nullptr;  // the other side of a tile
  Loops outer = {};           // a block for each of their iterations
  Loops channels = {};        // a few iterations each, which one thread does
  Loops band = {};            // all of these, as they are nested
  Nodes body = {};

  int64_t height() const { return row ? row->most_iterations() : 1; }
  int64_t width() const { return column->most_iterations(); }
  double size() const { return iterations_of(band); }

  // The loads and stores of buffers that outlive an iteration, and whose place moves with the column.
  std::vector<Access> traffic() const;
};

// Of the independent loops from `first` on, if there are any.
std::optional<Grid> grid_from(Conflicts& conflicts, const Node& first);

// Whether each access moves evenly through memory as the band runs, so that the band may as well be one loop.
bool is_flat(Exprs& exprs, const Grid& grid, bool with_channels);

// The buffers that the nest reads, each element more than once, near the tile's own place.
std::vector<Buffer*> reread_by(const Grid& grid);

// A buffer that it reads down a column while it stores along a row, if there is one.
Buffer* transposed_by(const Grid& grid);

}  // namespace uir
