// What the automatic scheduler looks for in a loop nest: strides and reuse, never names or particular sizes.
#pragma once

#include "passes/target.h"
#include "passes/tree/walk.h"

namespace uir {

using Loops = std::vector<const Node*>;

// The perfectly nested loops from `first` on, whose bounds do not depend on each other.
Loops band_from(const Node& first);

// The labels of the loops that will not be unrolled.
std::vector<std::string> long_loops_in(Nodes body);

// Whether the loop can sink through everything in `body`.
bool can_jam(const Node& loop, Nodes body);

// Whether a long reduction takes large steps through memory. It is then better done for a whole row of outputs at a
// time, which reads memory in order.
bool strides_down(const Node& column, Nodes body);

// A matrix that every row of outputs reads again, if there is one. It is worth copying into dense panels.
const Buffer* panel_for(const Node& row, const Node& column, Nodes body, const Target& target);

}  // namespace uir
