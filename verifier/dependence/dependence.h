// Whether the iterations of a loop can touch each other's elements.
#pragma once

#include <optional>

#include "verifier/dependence/solver.h"
#include "verifier/dependence/strides.h"

namespace uir {

// A store in one iteration, and a load or store in another, that could not be shown to keep apart.
struct Conflict {
  Id store = Id::None;
  Id other = Id::None;
  bool too_hard = false;  // the proof ran out of steps; if not, the two iterations below are an example
  std::map<Id, Wide> store_iteration = {};  // counters, and values that are only known by their intervals
  std::map<Id, Wide> other_iteration = {};
  std::optional<int64_t> element = {};  // where in the buffer they meet, as a row-major position
};

class Dependences {
 public:
  explicit Dependences(const Analysis& analysis) : analysis_(analysis), strides_(analysis) {}

  // Nothing if, within any one run of the loop, no iteration stores to an element that another loads or
  // stores.
  std::optional<Conflict> across_iterations(Id loop);

 private:
  struct Access {
    Id id;
    Place place;
    std::vector<Stride> strides = {};
  };

  std::vector<std::vector<Access>> shared_accesses(Id loop) const;
  bool all_apart(Id loop, const std::vector<Access>& accesses) const;
  std::optional<Conflict> ask_solver(Id loop, const Access& store, const Access& other, bool first_axis_only);

  const Analysis& analysis_;
  StrideAnalysis strides_;
  Solver solver_;
  int64_t steps_left_ = 20'000'000;
};

}  // namespace uir
