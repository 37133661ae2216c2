// Plans for a nest whose time goes into long folds, and that has too few outputs to fill vectors with.
#pragma once

#include "passes/auto/nest_writer.h"

namespace uir {

// A fold that may be regrouped, and that reads memory in order, keeps a partial result in each lane. Gives
// false, and adds nothing, for any other nest.
bool folds_across_lanes(NestWriter& writer, const Loops& band, bool threads);

// The blocks of a long float sum go to threads, and run side by side in each, which keeps every bit. Gives
// false, and adds nothing, unless the band is such a sum or has only a few of them.
bool overlaps_blocks(NestWriter& writer, const Loops& band, bool threads);

// A float sum waits for each of its additions, unless several run side by side: in the lanes of vectors, if
// each reads along a row of its own, or else as scalars. Gives false, and adds nothing, for any other nest.
bool overlaps_sums(NestWriter& writer, const Loops& band, bool parallel);

}  // namespace uir
