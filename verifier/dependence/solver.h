// Answers the problems of one analysis, within a limit of effort.
#pragma once

#include <map>
#include <string>

#include "verifier/dependence/problem.h"

namespace uir {

// Effort is counted in isl's own steps and in problems, never in time, so an answer is the same on any
// machine.
class Solver {
 public:
  const Solution& solve(const Problem& problem);

 private:
  std::map<std::string, Solution> cache_;
  int failures_ = 0;
};

}  // namespace uir
