// Looks for an iteration in which an offset really leaves its axis. The proof never needs this; the student
// does.
#pragma once

#include <map>

#include "verifier/analysis.h"
#include "verifier/dependence/solver.h"

namespace uir {

struct Witness {
  enum class Outcome : uint8_t { Found, NoneExists, NotFound };

  Outcome outcome = Outcome::NotFound;
  std::map<Id, Word> inputs = {};  // counters and loaded values
  Wide offset = 0;
};

class WitnessSearch {
 public:
  explicit WitnessSearch(const Analysis& analysis) : analysis_(analysis) {}

  // `loops` are those that must be running. All searches share one budget, so many errors stay quick.
  Witness find(Id offset, Interval allowed, const std::vector<Id>& loops);

 private:
  bool collect(Id offset, const std::vector<Id>& loops);
  bool try_inputs(Witness& witness);
  bool try_corners(Witness& witness);
  bool try_solver(Witness& witness);
  bool try_all(Witness& witness);

  const Analysis& analysis_;
  Solver solver_;
  int64_t steps_left_ = 3'000'000;
  int searches_left_ = 50;

  // The search in hand.
  Id offset_ = Id::None;
  Interval allowed_;
  std::map<Id, Word> values_;  // all that the offset and the loops' bounds are computed from
  std::vector<Id> inputs_;
};

}  // namespace uir
