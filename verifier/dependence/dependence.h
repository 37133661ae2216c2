// Whether the iterations of a loop can touch each other's elements.
#pragma once

#include <optional>

#include "verifier/dependence/rehearsal.h"
#include "verifier/dependence/solver.h"
#include "verifier/dependence/strides.h"
#include "verifier/dependence/varying.h"

namespace uir {

// Two iterations that really meet, on some input.
struct Meeting {
  Choices store_iteration;
  Choices other_iteration;  // without what the two share
  int64_t element;          // where in the buffer, as a row-major position
};

// A store in one iteration, and a load or store in another, that could not be shown to keep apart.
struct Conflict {
  Id store = Id::None;
  Id other = Id::None;
  bool too_hard = false;  // the proof ran out of steps
  Id unknown = Id::None;  // a value that it knew only by its interval
  std::optional<Meeting> example = {};
};

class Dependences {
 public:
  explicit Dependences(const Analysis& analysis) : analysis_(analysis), values_{analysis} {}

  // Nothing if, within any one run of the loop, no iteration stores to an element that another loads or
  // stores. Accumulates whose order cannot matter may meet, and fields meet only where their bits do.
  std::optional<Conflict> across_iterations(Id loop);

 private:
  struct Access {
    Id id;
    Place place;
    std::vector<Stride<ProgramValues>> strides = {};
    int bits = 0;  // if some access takes part of a word: how many, which the place's last axis runs over
    bool commutes = false;
  };

  // One side of a possible example.
  struct Guess {
    const Access& access;
    Choices wishes;
    std::vector<Wide> variables;
  };

  std::vector<std::vector<Access>> shared_accesses(const Varying& varying) const;
  bool fold_alike(const Access& a, const Access& b) const;
  bool apart(Id loop, const Access& a, const Access& b) const;
  bool all_apart(Id loop, const std::vector<Access>& accesses) const;
  std::optional<Conflict> ask_solver(const Varying& varying, const Access& store, const Access& other,
                                     bool first_axis_only);
  std::optional<Meeting> rehearse(const Varying& varying, const Guess& store, Guess other);

  const Analysis& analysis_;
  ProgramValues values_;
  Solver solver_;
  std::optional<Rehearsal> rehearsal_;  // made at the first conflict
  int64_t steps_left_ = 20'000'000;
};

}  // namespace uir
