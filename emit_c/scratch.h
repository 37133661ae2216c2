// Where each alloc lives: on the stack if it is small, and otherwise in one block that a call gets at its
// start. That block has a shared part, and then a part for each thread.
#pragma once

#include <map>
#include <set>

#include "verifier/analysis.h"

namespace uir {

struct ScratchPlan {
  struct Spot {
    bool per_thread;
    Formula offset;  // in bytes, a multiple of 64
  };

  std::set<Id> threaded_loops;  // the outermost parallel loops
  std::map<Id, Spot> spots;     // of the allocs that are not on the stack
  Formula shared_bytes = 0;
  Formula thread_bytes = 0;
};

ScratchPlan plan_scratch(const Analysis& analysis);

}  // namespace uir
