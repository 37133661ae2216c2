// -O: writes a schedule for a program, from a model of the CPU's vectors, registers, caches and cores.
#pragma once

#include "passes/schedule/apply.h"

namespace uir {

// Choices that override the model's, for a search to try.
struct Knobs {
  enum class Fusion : uint8_t { Slide, Strips, None };

  int product = 0;      // which of the model's candidates for a product or a kernel, from the cheapest on
  int rows = 0;         // of a register tile; 0 leaves it to the model
  int columns = 0;      // in vectors
  int strip = 0;        // rows that a thread takes at a time
  int lane_factor = 0;  // registers in a vector
  Fusion fusion = Fusion::Slide;
  std::optional<bool> recompute = {};  // inline a stage that only rows of one tile share
  std::optional<bool> stream = {};
  bool other_sizes = false;  // the plan will also serve sizes that it is not made for
};

// The schedule is sure to be accepted. Each choice rests on the loops' bounds, strides and dependences alone.
Schedule automatic_schedule(const Analysis& analysis, const PassOptions& options, const Knobs& knobs = {});

}  // namespace uir
