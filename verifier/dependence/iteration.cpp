#include "verifier/dependence/iteration.h"

#include "verifier/dependence/formula_nodes.h"

namespace uir {

std::vector<Iteration::Node> Iteration::element(const Place& place) {
  variables_.clear();
  for (const Formula& extent : place.variable_extents) {
    variables_.push_back(problem_.unknown({0, extent.most() - 1}));
    if (!extent.is_constant()) require_at_most(variables_.back(), extent - 1);
  }
  const auto total = [&](const IndexSum& sum) {
    Node result = problem_.constant(sum.values.constant);
    const auto add = [&](Node node, Wide scale) {
      result = problem_.apply(Op::Add, {result, problem_.apply(Op::Mul, {node, problem_.constant(scale)})});
    };
    for (const auto& [id, scale] : sum.values.terms) add(value(id), scale);
    for (const auto& [variable, scale] : sum.variables.terms) add(variables_[variable], scale);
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

void Iteration::require_at_most(Node node, const Formula& last) {
  if (is_linear(last))
    problem_.require_at_most(
        node, FormulaNodes(problem_, [&](const FreeSize& size) { return value(size.id); })(last));
}

void Iteration::require_reached(Id access) {
  const Analysis& analysis = values_.analysis;
  for (Id range : analysis.placement.loops_around(access)) require_below_bound(range);
  const Id gate = analysis[access].gate();
  if (gate == Id::None) return;
  if (analysis.is_scalar(gate) || analysis.interval(gate).is_point()) problem_.require(value(gate));
}

}  // namespace uir
