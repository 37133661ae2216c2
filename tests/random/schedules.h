// Random schedules.
#pragma once

#include "passes/schedule/apply.h"
#include "uir/random.h"

namespace uir::testing {

struct DirectiveCount {
  int accepted = 0;
  int refused = 0;
};

// Grows a schedule a directive at a time, naming the loops that exist by then. A refused directive is counted
// and dropped.
Schedule random_schedule(Random& random, const Analysis& analysis, const PassOptions& options,
                         DirectiveCount& count);

}  // namespace uir::testing
