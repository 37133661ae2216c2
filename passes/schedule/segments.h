// Cuts a tree's outermost statements into runs that no stage is moved out of. A schedule is applied to one
// run at a time, so that the time it takes grows only as the program does.
#pragma once

#include <map>

#include "passes/schedule/placings.h"

namespace uir {

struct Segment {
  Block body;
  std::vector<StageId> stages;  // in running order
};

// Takes the statements out of the tree.
std::vector<Segment> segments_of(LoopTree& tree, const std::map<std::string, Placing>& placings);

}  // namespace uir
