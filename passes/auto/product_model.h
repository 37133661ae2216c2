// A product is any nest of folds in which some outputs share an operand: a matrix product, a convolution over
// channels, a table of distances. This finds its best register tile, from strides and counts alone.
#pragma once

#include <cmath>

#include "passes/auto/nest_writer.h"

namespace uir {

struct ProductTile {
  const Node* column = nullptr;  // the lanes lie along it
  const Node* row = nullptr;     // a tile has several of its iterations
  Loops sharing = {};            // the row, and the other loops whose iterations read the same panel
  int lanes = 1;
  int rows = 1;
  int columns = 1;  // in vectors

  bool shares_operands = false;  // among the rows; if not, it is no product
  bool packs = false;
  bool packs_rows = false;       // too, once for all the tiles of columns
  bool in_passes = false;        // a few terms at a time for a long run of columns, whose sums wait in memory
  bool has_one_panel = false;    // for all the columns, so that the tiles of columns are the inner loop
  const Node* shared = nullptr;  // the loop that threads share; the column stands for its tiles
  double cycles = 0;             // of the whole nest, on all cores
  double next_best = INFINITY;   // the same, with the lanes along another loop

  int64_t width() const { return int64_t{lanes} * columns; }
};

// Whether a product's fold is written out, so that neighbouring outputs share their loads.
bool is_written_out(const Node& fold);

// The band's loops, as they will be nested around the tile.
Loops loops_in_order(const ProductTile& product, const Loops& band);

// The cheapest over all choices of column, row and tile. Nothing if the band is no product.
std::optional<ProductTile> best_product(const NestWriter& writer, const Loops& band, bool threads);

}  // namespace uir
