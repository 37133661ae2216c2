// One program, taken every way that uirc can take it, and compared with the checking oracle.
#pragma once

#include <functional>

#include "tests/random/c_batch.h"
#include "tests/random/schedules.h"

namespace uir::testing {

struct Trial {
  uint64_t seed;  // chooses the inputs and the target
  std::string program;
  std::string schedule = {};
};

struct Disagreement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Nothing if the verifier rejects the seed's program.
std::optional<Trial> trial_for(uint64_t seed, DirectiveCount& count);

bool is_accepted(const std::string& program);

// Throws unless each error that names sizes is found again with those sizes fixed.
void check_named_sizes(const std::string& program);

struct Ways {
  CBatch* batch = nullptr;  // gets the C, to be compiled later
  bool simulate = false;
  std::string only = {};                                  // the one way to take, unless empty
  std::function<void(const std::string&)> starting = {};  // is told each way, so that a crash can be blamed
};

// Throws at the first disagreement, or whatever a pass throws.
void run_trial(const Trial& trial, const Ways& ways);

}  // namespace uir::testing
