// How many loads, stores and arithmetic operations a run took, counted in elements.
#pragma once

#include <string>
#include <vector>

#include "oracle/oracle.h"

namespace uir {

struct Count {
  Id id = Id::None;  // a statement or a buffer
  uint64_t loads = 0;
  uint64_t stores = 0;
  uint64_t arithmetic = 0;
};

struct Counts {
  Count total;
  std::vector<Count> by_buffer;
  std::vector<Count> by_statement;
};

// Counts the program as written: a shaped statement counts each of its elements once, and a fold one
// operation for each element that it takes in. A store counts only where its gate is open.
Counts counts_of(const Analysis& analysis, const Tally& tally);

std::string counts_text(const Analysis& analysis, const Counts& counts);

}  // namespace uir
