// Plans that put a nest's independent outputs side by side, in lanes, registers and threads.
#pragma once

#include "passes/auto/nest_writer.h"

namespace uir {

// `column` becomes the vector, another loop the rows of a register tile, and the outermost is shared among
// threads:
//
//   strip (parallel), rows, tile, lane (vector), [the reduction], row (unrolled), column (unrolled)
void plan_tile(NestWriter& writer, Loops band, const Node& column, bool threads);

// For a transpose: blocks, so that a cache line is used up whichever way it is crossed.
void plan_blocks(NestWriter& writer, const Loops& band, bool stores_along_inner, bool threads);

}  // namespace uir
