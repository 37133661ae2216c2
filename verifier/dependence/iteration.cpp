#include "verifier/dependence/iteration.h"

namespace uir {

Iteration::Node Iteration::value(Id id) {
  constexpr int kLongestChain = 1000;
  if (first_ && id != loop_ && !analysis_.placement.runs_in(loop_, id)) return first_->value(id);
  if (const auto known = nodes_.find(id); known != nodes_.end()) return known->second;
  const Interval interval = analysis_.interval(id);
  if (interval.is_point()) return nodes_[id] = problem_.constant(interval.lo);
  cut_short_ |= ++depth_ > kLongestChain;
  const std::optional<Node> node = cut_short_ ? std::nullopt : exact(id);
  depth_--;
  return nodes_[id] = node ? *node : unknowns_[id] = problem_.unknown(interval);
}

std::optional<Iteration::Node> Iteration::exact(Id id) {
  const Statement& statement = analysis_[id];
  if (!is_arithmetic(statement.op) || analysis_.facts[id].may_wrap || is_float(analysis_.operand_dtype(id))) return {};
  const bool is_bool = analysis_.dtype(id) == DType::Bool;
  switch (statement.op) {
    case Op::Bitcast: return std::nullopt;
    case Op::Cast: {
      const Node source = value(statement.operand(0));
      return is_bool ? problem_.apply(Op::CmpNe, {source, problem_.constant(0)}) : source;
    }
    case Op::Mul:
    case Op::Div:
    case Op::Mod:
    case Op::Shl:
    case Op::Shr: return scaled(id);
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
      if (!is_bool) return std::nullopt;
      [[fallthrough]];
    default: break;
  }
  std::vector<Node> operands;
  operands.reserve(statement.operands.size());
  for (const Operand& operand : statement.operands) operands.push_back(value(operand.id));
  return problem_.apply(statement.op == Op::Xor ? Op::CmpNe : statement.op, std::move(operands));
}

// mul, div, mod, shl and shr, which are exact if they are by a constant.
std::optional<Iteration::Node> Iteration::scaled(Id id) {
  const Op op = analysis_[id].op;
  Id subject = analysis_[id].operand(0);
  Id amount = analysis_[id].operand(1);
  if (op == Op::Mul && analysis_.interval(subject).is_point()) std::swap(subject, amount);
  if (!analysis_.interval(amount).is_point()) return std::nullopt;
  const Wide by = analysis_.interval(amount).lo;
  const auto apply = [&](Op with, Node node, Wide number) { return problem_.apply(with, {node, problem_.constant(number)}); };
  if (op == Op::Shl || op == Op::Shr) {
    if (by < 0 || by >= bits_of(analysis_.dtype(id))) return std::nullopt;
    return apply(op == Op::Shl ? Op::Mul : Op::Shr, value(subject), Wide{1} << by);
  }
  if (op == Op::Mul) return apply(op, value(subject), by);
  if (by == 0) return op == Op::Div ? problem_.constant(0) : value(subject);
  // Rounding down needs no case for negative numbers, and is the same where there are none.
  const Op division = op == Op::Div && analysis_.interval(subject).lo >= 0 ? Op::Shr : op;
  const Node result = apply(division, value(subject), by < 0 ? -by : by);
  return op == Op::Div && by < 0 ? problem_.apply(Op::Neg, {result}) : result;
}

std::vector<Iteration::Node> Iteration::element(const Place& place) {
  std::vector<Node> variables;
  variables.reserve(place.variable_extents.size());
  for (int64_t extent : place.variable_extents) variables.push_back(problem_.unknown({0, extent - 1}));
  const auto total = [&](const IndexSum& sum) {
    Node result = problem_.constant(sum.constant);
    const auto add = [&](Node node, int64_t scale) {
      result = problem_.apply(Op::Add, {result, problem_.apply(Op::Mul, {node, problem_.constant(scale)})});
    };
    for (const auto& [id, scale] : sum.values) add(value(id), scale);
    for (const auto& [variable, scale] : sum.variables) add(variables[variable], scale);
    return result;
  };
  for (const IndexSum& equation : place.equations) {
    const Node difference = total(equation);
    problem_.require(problem_.apply(Op::CmpEq, {difference, problem_.constant(0)}));
  }
  std::vector<Node> coordinates;
  coordinates.reserve(place.axes.size());
  for (const IndexSum& axis : place.axes) coordinates.push_back(total(axis));
  return coordinates;
}

void Iteration::require_below_bound(Id range) {
  const Id bound = analysis_[range].operand(0);
  if (analysis_.interval(bound).lo > analysis_.interval(range).hi) return;
  problem_.require(problem_.apply(Op::CmpLt, {value(range), value(bound)}));
}

void Iteration::require_reached(Id access) {
  for (Id range : analysis_.placement.loops_around(access)) require_below_bound(range);
  const Statement& statement = analysis_[access];
  if (statement.operands.size() < 3) return;
  const Id gate = statement.operand(2);
  if (analysis_.is_scalar(gate) || analysis_.interval(gate).is_point()) problem_.require(value(gate));
}

}  // namespace uir
