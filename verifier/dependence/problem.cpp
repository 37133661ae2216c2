#include "verifier/dependence/problem.h"

#include <algorithm>
#include <utility>

namespace uir {
namespace {

Wide exact_result(Op op, Wide a, Wide b, Wide c) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Neg: return -a;
    case Op::Abs: return std::max(a, -a);
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Mod: return a % b;
    case Op::Shr: return a / b - (a % b < 0 ? 1 : 0);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Clamp: return std::min(std::max(a, b), c);
    case Op::Where: return a != 0 ? b : c;
    case Op::CmpLt: return a < b;
    case Op::CmpLe: return a <= b;
    case Op::CmpEq: return a == b;
    case Op::CmpNe: return a != b;
    case Op::And: return a != 0 && b != 0;
    case Op::Or: return a != 0 || b != 0;
    default: return a == 0;  // Op::Not
  }
}

}  // namespace

void Problem::require_at_most(Node low, Node high, std::optional<Wide> floor) {
  const Definition limit = nodes_[high];
  const std::vector<Node>& in = limit.operands;
  const auto is_number = [&](size_t k) { return nodes_[in[k]].op == Op::Literal; };
  const auto number = [&](size_t k) { return nodes_[in[k]].interval.lo; };
  if (limit.op == Op::Min) {
    for (const Node side : in) require_at_most(low, side, floor);
  } else if ((limit.op == Op::Max && is_number(1) && floor > number(1)) ||
             (limit.op == Op::Mul && is_number(1) && number(1) == 1)) {
    require_at_most(low, in[0], floor);
  } else if (limit.op == Op::Shr || (limit.op == Op::Div && floor > 0)) {
    require_at_most(apply(Op::Mul, {low, in[1]}), in[0]);
  } else if (limit.op == Op::Add && (is_number(0) || is_number(1))) {
    const size_t k = is_number(1) ? 1 : 0;
    require_at_most(apply(Op::Sub, {low, in[k]}), in[1 - k],
                    floor ? std::optional(*floor - number(k)) : floor);
  } else {
    require(apply(Op::CmpLe, {low, high}));
  }
}

void Problem::rule_out(const std::function<Case()>& describe) {
  const std::vector<Node> outer = std::exchange(conditions_, {});
  Case ruled = describe();
  Node all = constant(1);
  for (const Node condition : std::exchange(conditions_, outer)) all = apply(Op::And, {all, condition});
  ruled.unknowns.insert(ruled.unknowns.begin(), all);
  const Node group = apply(Op::Group, std::move(ruled.unknowns));
  if (ruled.counts) require(group);
}

std::optional<int64_t> Solution::position(const Problem& problem,
                                          const std::vector<Problem::Node>& coordinates,
                                          const Shape& shape) const {
  std::vector<Wide> found;  // what each node comes to
  for (const Problem::Definition& node : problem.nodes()) {
    const auto operand = [&](size_t k) { return k < node.operands.size() ? found[node.operands[k]] : 0; };
    const auto unknown = unknowns.find(found.size());  // those of a case that is ruled out have no value
    found.push_back(unknown != unknowns.end() ? unknown->second
                    : node.operands.empty()   ? node.interval.lo
                                              : exact_result(node.op, operand(0), operand(1), operand(2)));
  }
  int64_t flat = 0;
  for (size_t axis = 0; axis < shape.size(); axis++) {
    const Wide coordinate = found[coordinates[axis]];
    if (coordinate < 0 || coordinate >= shape[axis]) return std::nullopt;
    flat = flat * shape[axis] + static_cast<int64_t>(coordinate);
  }
  return flat;
}

}  // namespace uir
