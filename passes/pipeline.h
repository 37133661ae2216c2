// The passes in their order: from a verified program to verified scalar loops.
#pragma once

#include "passes/schedule/apply.h"
#include "passes/tree/to_program.h"

namespace uir {

// The loops as lowering writes them, for reading.
LoopTree plain_loops(const Analysis& analysis, const PassOptions& options);
Lowered plain_program(const Analysis& analysis, const PassOptions& options);

// The loops as a schedule arranges them, for speed. Throws a ScheduleError if a directive is refused.
Lowered scheduled_program(const Analysis& analysis, const Schedule& schedule, const PassOptions& options);

}  // namespace uir
