#include "verifier/dependence/varying.h"

#include <algorithm>

namespace uir {

Varying::Varying(const Analysis& analysis, Id range) : loop(range), statements{range} {
  if (range == Id::None) return;  // the top level runs once
  const std::span<const Id> body = analysis.placement.inside(range);
  std::set<Id> stored;
  for (Id id : body) {
    if (analysis[id].op == Op::Store) stored.insert(analysis.facts[id].buffer);
  }
  for (Id id : body) {
    const Statement& statement = analysis[id];
    const auto sources =
        std::span(statement.operands).first(statement.op == Op::After ? 1 : statement.operands.size());
    if (statement.op == Op::Range ||
        (reads_buffer(statement.op) && stored.contains(analysis.facts[id].buffer)) ||
        std::ranges::any_of(sources, [&](const Operand& operand) { return contains(operand.id); }))
      statements.insert(id);
  }
}

}  // namespace uir
