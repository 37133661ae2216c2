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
    if (values_.op(value) == Op::Origin) require_multiple(node, 0, values_.leaf_axis(value).extent);
    if (reach.ends && reach.is_exact() &&
        reach.ends->lo.terms.size() == 1)  // a size, which may have a multiple
      require_multiple(node, reach.ends->lo.constant, reach.ends->lo.terms.begin()->second);
  }

  // Different entries of one list of leaves differ in some origin. Call it once both sides are described.
  void require_distinct_leaves(Description& other) {
    for (const Entry& one : entries()) {
      for (const Entry& two : other.entries()) {
        if (one.list != two.list) continue;
        Problem::Node holds = problem_.apply(Op::CmpEq, {one.index, two.index});
        const auto allow = [&](Op op, Problem::Node a, Problem::Node b) {
          holds = problem_.apply(Op::Or, {holds, problem_.apply(op, {a, b})});
        };
        for (const Problem::Node index : {one.index, two.index}) {
          allow(Op::CmpLt, index, problem_.constant(0));
          allow(Op::CmpLe, one.list, index);
        }
        for (const auto& [axis, origin] : one.origins) allow(Op::CmpNe, origin, two.origins.at(axis));
        problem_.require(holds);
      }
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
  struct Entry {
    Problem::Node index;
    Problem::Node list;
    std::map<size_t, Problem::Node> origins = {};  // by axis
  };

  // Those whose origins have been described along every axis that tells leaves apart.
  std::vector<Entry> entries() {
    std::map<std::pair<Problem::Node, Problem::Node>, Entry> all;
    std::vector<Entry> whole;
    for (const auto& [origin, node] : Nodes(unknowns_)) {
      if (values_.op(origin) != Op::Origin) continue;
      const Entry fresh{value(values_.operand(origin, 0)), value(values_.operand(origin, 1))};
      Entry& entry = all.try_emplace({fresh.index, fresh.list}, fresh).first->second;
      const LeafAxis leaf = values_.leaf_axis(origin);
      const auto [same, is_new] = entry.origins.try_emplace(leaf.axis, node);
      if (!is_new) problem_.require(problem_.apply(Op::CmpEq, {same->second, node}));
      if (is_new && entry.origins.size() == leaf.long_axes) whole.push_back(entry);
    }
    return whole;
  }

  void require_multiple(Problem::Node node, Wide from, Wide step) {
    if (step <= 1) return;
    const Problem::Node past = problem_.apply(Op::Sub, {node, problem_.constant(from)});
    problem_.require(problem_.apply(
        Op::CmpEq, {problem_.apply(Op::Mod, {past, problem_.constant(step)}), problem_.constant(0)}));
  }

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
