// The description of one iteration of a program's loops, with its views and its accesses.
#pragma once

#include "verifier/dependence/describe.h"
#include "verifier/dependence/place.h"
#include "verifier/dependence/varying.h"

namespace uir {

class Iteration : public Description<ProgramValues> {
 public:
  using Node = Problem::Node;

  Iteration(const Analysis& analysis, Problem& problem) : Description({analysis}, problem) {}
  Iteration(Iteration& first, const Varying& varying)
      : Description(first, [&varying](Id id) { return varying.contains(id); }) {}

  // The coordinates of some one element of the place.
  std::vector<Node> element(const Place& place);

  // It requires nothing if isl cannot follow the formula.
  void require_at_most(Node node, const Formula& last);

  void require_below_bound(Id range) { require_below(range, values_.operand(range, 0)); }

  // That the load or store happens: each loop around it runs, and its gate is open.
  void require_reached(Id access);

  // The unknowns that stand for the variables of the place that `element` was given.
  const std::vector<Node>& variables() const { return variables_; }

 private:
  std::vector<Node> variables_;
};

}  // namespace uir
