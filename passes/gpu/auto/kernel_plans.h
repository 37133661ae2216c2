// The directives for one loop nest on a GPU.
#pragma once

#include "passes/auto/draft.h"
#include "passes/gpu/auto/grid.h"

namespace uir {

// What a block and each of its threads take of a grid.
struct Tiling {
  int64_t height = 1;
  int64_t width = 1;
  int64_t rows = 1;   // of a thread
  int64_t lanes = 1;  // neighbouring elements of a thread's row
  bool flat = false;  // the band is fused into one long row first
  bool flat_channels = false;
};

// As many neighbouring elements as one wide access holds, if the rows and the amount of code allow.
int64_t lanes_of(const Grid& grid, int64_t most, bool flat);

// The tiling with its sides cut down to a small grid's.
Tiling fitted(Tiling tiling, const Grid& grid);

// The innermost block loop of a tiled grid, where its producers go.
std::string block_loop_of(const Grid& grid);

// block: outer, row, column;  thread: row, column;  [the long sums];  unrolled: rows, lanes, channels
Directives tile_directives(const Grid& grid, const Tiling& tiling);

// The same, with the sum cut into steps for which all threads share slices of the operands. Those are to be
// computed at `step_loop_of`.
Directives contraction_directives(const Grid& grid, const Tiling& tiling, const Node& sum);
std::string step_loop_of(const Grid& grid);

// Places a stage in a loop of a kernel, and shares its region among the threads. `shared` are the buffers
// that are in shared memory already.
Directives producer_directives(const Nest& stage, const Grid& grid, const std::string& loop, int64_t lanes,
                               const std::set<std::string>& shared);

// For a fold that may be regrouped: by `loop` itself if there is no grid, and else by each iteration of the
// grid. Nothing if threads are better spent on the grid.
Directives fold_directives(const Node& loop, const std::optional<Grid>& grid, bool relaxed);

}  // namespace uir
