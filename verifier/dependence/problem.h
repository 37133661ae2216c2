// A question for the solver, whether some integers can satisfy a list of conditions, and its answer.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "interval/interval.h"
#include "uir/op.h"
#include "uir/shape.h"

namespace uir {

// Integers here never wrap, and a bool is 0 or 1.
class Problem {
 public:
  using Node = size_t;

  // Op::Literal is a constant, the one point of its interval, and Op::Param an unknown within its interval.
  // Any other is an op of the language. The second operand of a div, a mod or a shr is a positive constant
  // (for shr, the power of two itself), and one operand of a mul is a constant.
  // Op::Group is a case that is ruled out: its condition, and then its own unknowns.
  struct Definition {
    Op op;
    std::vector<Node> operands = {};
    Interval interval = {};
  };

  Node constant(Wide value) { return add({Op::Literal, {}, Interval::point(value)}); }
  Node unknown(Interval interval) { return add({Op::Param, {}, interval}); }
  Node apply(Op op, std::vector<Node> operands) { return add({op, std::move(operands)}); }

  // Conditions are tried in order, so cheap and decisive ones should come first.
  void require(Node condition) { conditions_.push_back(condition); }

  // For a `low` that is at least `floor`. It spares isl the cases of a minimum, and the unknown of a
  // quotient.
  void require_at_most(Node low, Node high, std::optional<Wide> floor = {});

  // Requires that no values of some new unknowns meet all of some conditions. `describe` makes those
  // unknowns, and requires those conditions; it gives the unknowns, and whether to go ahead.
  struct Case {
    std::vector<Node> unknowns;
    bool counts;
  };
  void rule_out(const std::function<Case()>& describe);

  const std::vector<Definition>& nodes() const { return nodes_; }
  const std::vector<Node>& conditions() const { return conditions_; }

 private:
  Node add(Definition definition) {
    nodes_.push_back(std::move(definition));
    return nodes_.size() - 1;
  }

  std::vector<Definition> nodes_;
  std::vector<Node> conditions_;
};

struct Solution {
  enum class Verdict : uint8_t { Impossible, Possible, TooHard };

  Verdict verdict = Verdict::TooHard;
  std::map<Problem::Node, Wide> unknowns = {};  // one way to satisfy the conditions

  // The row-major position that the coordinates come to with those unknowns, if it lies within the shape.
  std::optional<int64_t> position(const Problem& problem, const std::vector<Problem::Node>& coordinates,
                                  const Shape& shape) const;
};

}  // namespace uir
