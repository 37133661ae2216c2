// One iteration of some loops, described to the solver. Integer arithmetic is described exactly where isl can
// follow it. Any other integer is an unknown within its interval.
#pragma once

#include <functional>
#include <optional>

#include "verifier/dependence/solver.h"
#include "verifier/dependence/values.h"

namespace uir {

// An op that is known not to wrap.
struct Arithmetic {
  Op op;
  DType operand;  // of the last operand
  DType result;
  std::vector<Interval> operands = {};
};

// Its result as a node, or nothing if isl cannot express it. `operand` gives an operand's node when asked.
std::optional<Problem::Node> describe(Problem& problem, const Arithmetic& arithmetic,
                                      const std::function<Problem::Node(size_t)>& operand);

template <class Values>
class Description {
 public:
  using Value = typename Values::Value;
  using Nodes = std::map<Value, Problem::Node, typename Values::Order>;

  Description(const Values& values, Problem& problem) : values_(values), problem_(problem) {}

  // Another iteration within the same run of a loop: what does not vary is `first`'s.
  Description(Description& first, std::function<bool(Value)> varies)
      : values_(first.values_), problem_(first.problem_), first_(&first), varies_(std::move(varies)) {}

  Problem::Node value(Value value) {
    constexpr int kLongestChain = 1000;
    if (const auto known = nodes_.find(value); known != nodes_.end()) return known->second;
    if (first_ && !varies_(value)) return first_->value(value);
    const Interval interval = values_.interval(value);
    if (interval.is_point()) return nodes_[value] = problem_.constant(interval.lo);
    cut_short_ |= ++depth_ > kLongestChain;
    const std::optional<Problem::Node> node = cut_short_ ? std::nullopt : exact(value);
    depth_--;
    if (!node) leave_open(value);
    return node ? nodes_[value] = *node : nodes_[value];
  }

  // Describes the value by its interval alone, if it has not been described yet.
  void leave_open(Value value) {
    if (nodes_.contains(value)) return;
    const Problem::Node node = nodes_[value] = unknowns_[value] = problem_.unknown(values_.interval(value));
    const Reach reach = values_.reach(value);
    if (!reach.ends || !reach.is_exact() || reach.ends->lo.terms.size() != 1) return;
    if (const Wide step = reach.ends->lo.terms.begin()->second; step > 1) {  // a size with a multiple
      const Problem::Node past = problem_.apply(Op::Sub, {node, problem_.constant(reach.ends->lo.constant)});
      problem_.require(problem_.apply(
          Op::CmpEq, {problem_.apply(Op::Mod, {past, problem_.constant(step)}), problem_.constant(0)}));
    }
  }

  void require_below(Value counter, Value bound) {
    if (values_.interval(bound).lo <= values_.interval(counter).hi)
      problem_.require_at_most(problem_.apply(Op::Add, {value(counter), problem_.constant(1)}), value(bound),
                               1);
  }

  // The values that became unknowns.
  const Nodes& unknowns() const { return unknowns_; }

  // Whether some chain of values was too long to follow to its start.
  bool cut_short() const { return cut_short_; }

 protected:
  Values values_;
  Problem& problem_;

 private:
  std::optional<Problem::Node> exact(Value result) {
    if (!is_arithmetic(values_.op(result)) || values_.may_wrap(result)) return std::nullopt;
    const size_t count = values_.arity(result);
    Arithmetic arithmetic{values_.op(result), values_.dtype(values_.operand(result, count - 1)),
                          values_.dtype(result)};
    for (size_t k = 0; k < count; k++)
      arithmetic.operands.push_back(values_.interval(values_.operand(result, k)));
    return describe(problem_, arithmetic, [&](size_t k) { return value(values_.operand(result, k)); });
  }

  Description* first_ = nullptr;
  std::function<bool(Value)> varies_;
  Nodes nodes_;
  Nodes unknowns_;
  int depth_ = 0;
  bool cut_short_ = false;
};

}  // namespace uir
