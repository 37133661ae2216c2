// Decides which values are kept, and which are computed where they are used.
#pragma once

#include "passes/lower/lower.h"

namespace uir {

struct StoragePlan {
  IdMap<bool> stored;      // a scalar in a variable, and a shaped value in a buffer
  IdMap<bool> must_store;  // whatever a schedule says: a scan, a scatter, a load that would come too late
  IdMap<bool> steers;      // feeds an offset, an index, a bound or a gate, so its interval matters
  IdMap<bool> permutes;    // a reduce that reads a copy of its source, with the reduced axes last
};

StoragePlan plan_storage(const Analysis& analysis, const LowerOptions& options);

}  // namespace uir
