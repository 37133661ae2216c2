// Finds the gathers of a vector loop that read neighbouring elements, such as a pixel's channels or both ends
// of an interpolation. Each lane can fetch all of those with one load.
#pragma once

#include "emit_c/printer.h"
#include "emit_c/vector/lane_analysis.h"

namespace uir {

// Loads, or shrinks of a const, in the order of their addresses. They number a power of two from 2 on, and
// together take at most a block (see `block_lanes`). All of them stand in one loop and read a buffer that the
// vector loop leaves alone, so they can be fetched when the first is needed.
using GatherRun = std::vector<Id>;

std::vector<GatherRun> gather_runs(const Printer& printer, const LaneAnalysis& forms, Id loop, int lanes);

// The view that a load reads. A shrink of a const is its own.
inline Id view_read_by(const Analysis& analysis, Id read) {
  return analysis[read].op == Op::Load ? analysis[read].operand(0) : read;
}

}  // namespace uir
