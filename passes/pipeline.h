// From a verified program to verified scalar loops: one table of passes, and `compile`, which runs it. The
// command line, the lab, the grader, the tuner and the library all go this way.
#pragma once

#include "passes/schedule/apply.h"
#include "passes/tree/to_program.h"

namespace uir {

// What the passes work on.
struct Compilation {
  const Analysis* source = nullptr;  // only the passes that arrange loops look at it
  PassOptions options = {};
  std::optional<Schedule> schedule = {};  // with none, the loops stay plain, for reading
  bool chooses_schedule = false;          // -O is to write it
  LoopTree tree = {};
};

enum class Phase : uint8_t {
  Arrange,  // leaves the loops that one more directive would find, which are for planning and not for running
  Settle,   // leaves loops that compute the program's bits, which `uirc explain` shows
  Finish,   // fits them to the machine, and changes the order of nothing
};

struct PassInfo {
  std::string_view name;
  Phase phase;
  bool (*applies)(const Compilation&);
  void (*run)(Compilation&);
  std::string_view summary;
};

// In running order. A pass that runs at two points has two rows.
std::span<const PassInfo> all_passes();

// The tree after the passes up to and including those of a phase. The schedule may be null. Throws a
// ScheduleError if a directive is refused.
LoopTree loops_after(Phase phase, const Analysis& analysis, const Schedule* schedule,
                     const PassOptions& options);

// False if, with no schedule, the emitter can take the program as it is written.
bool needs_lowering(const Analysis& analysis, const PassOptions& options);

// Is told whatever the user should know, such as that a loop lost its kind.
using Remark = std::function<void(const std::string&)>;

Lowered compile(const Analysis& analysis, const Schedule* schedule, const PassOptions& options,
                const Remark& remark = {});

// The same, with what is made from the frozen params alone in a program of its own. Both have the source's
// params, and then those that `once` fills for `each_call`.
struct TwoParts {
  Analysis once;
  Analysis each_call;
};
TwoParts compile_in_two(const Analysis& analysis, const Schedule& schedule, const PassOptions& options,
                        const Remark& remark);

}  // namespace uir
