// Where the lanes of one warp reach, found by working their indices out for a block in the middle of the
// grid.
#pragma once

#include "passes/tree/tree.h"

namespace uir {

class WarpProbe {
 public:
  explicit WarpProbe(const std::vector<const Node*>& threads) : threads_(threads) {}

  // Of 32 bytes in global memory, and over the 32 banks of shared memory.
  double sectors(Expr place) const { return static_cast<double>(units(place, 32).size()); }
  double bank_passes(Expr place) const;

 private:
  std::set<int64_t> units(Expr place, int64_t bytes) const;

  const std::vector<const Node*>& threads_;
};

}  // namespace uir
