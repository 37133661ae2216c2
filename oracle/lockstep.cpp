#include "oracle/lockstep.h"

#include <map>
#include <set>

namespace uir {

bool is_tensor_statement(const Analysis& analysis, Id id) {
  const Statement& statement = analysis[id];
  if (is_buffer(statement.op) || is_constant(statement.op) ||
      is_effect(statement.op) != (statement.op == Op::Store))
    return false;
  if (statement.op == Op::After && is_buffer(analysis[analysis.facts[id].base].op)) return false;
  if (!analysis.is_scalar(id) || statement.op == Op::Leaves || statement.op == Op::Origin) return true;
  if (statement.op == Op::Load) return analysis.is_partial(id);
  if (statement.op == Op::Store && (!analysis.overwrites(id) || statement.deactivates)) return true;
  if (statement.op == Op::Shrink) {
    const Id source = statement.operand(0);
    return analysis[source].op != Op::Const && !(analysis.facts[source].category == Category::View &&
                                                 is_buffer(analysis[analysis.facts[source].base].op));
  }
  const OpClass op_class = info(statement.op).op_class;
  return op_class == OpClass::Movement || op_class == OpClass::Fold ||
         (statement.op == Op::Store && !analysis.is_scalar(statement.operand(0)));
}

bool can_run_in_lockstep(const Analysis& analysis, Id loop) {
  if (analysis.interval(loop).hi < 15) return false;
  std::set<Id> stored;
  std::map<Id, uint32_t>
      other_axes;  // by buffer, a bit for each axis where some access is not at the counter
  for (Id id : analysis.placement.inside(loop)) {
    const Statement& statement = analysis[id];
    if (is_tensor_statement(analysis, id) || statement.op == Op::Alloc) return false;
    if (statement.op == Op::Range &&
        (statement.operand(0) == loop || analysis.placement.runs_in(loop, statement.operand(0))))
      return false;
    if (statement.op != Op::Load && statement.op != Op::Store) continue;
    const Id buffer = analysis.facts[id].buffer;
    if (statement.op == Op::Store) stored.insert(buffer);
    const Id view = analysis.facts[statement.operand(0)].base;
    uint32_t at_counter = 0;
    for (size_t k = 1; k < analysis[view].operands.size() && !is_tensor_statement(analysis, view); k++) {
      if (analysis[view].operand(k) == loop) at_counter |= 1U << k;
    }
    other_axes[buffer] |= ~at_counter;
  }
  return std::ranges::all_of(stored, [&](Id buffer) { return other_axes[buffer] != UINT32_MAX; });
}

}  // namespace uir
