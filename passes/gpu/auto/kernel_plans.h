// The directives for one loop nest on a GPU.
#pragma once

#include "passes/auto/draft.h"
#include "passes/gpu/auto/grid.h"

namespace uir {

inline constexpr double kBusyThreads = 131'072;  // about as many as a large GPU needs, to hide its latency

// One way to run a nest, for the model to price.
struct Proposal {
  Directives directives;
  std::string reason;
  bool leaves_nests = false;  // which need plans of their own
};

std::vector<std::string> names_of(const Loops& loops);
void unroll_short_loops(Nodes nodes, Directives& directives);

// Gives the label of the one loop that is left, which is `name` if there were several.
std::string fuse_loops(const std::string& name, const std::vector<std::string>& loops,
                       Directives& directives);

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

// Places a stage in a loop of a kernel, and shares its region among the threads. `shared` are the buffers
// that are in shared memory already.
Directives producer_directives(const Nest& stage, const Grid& grid, const std::string& loop, int64_t lanes,
                               const std::set<std::string>& shared);

}  // namespace uir
