#include "passes/gradient/layouts.h"

#include "passes/access/access.h"
#include "passes/gradient/gradient.h"
#include "passes/loops/blocked_sums.h"
#include "passes/lower/lower.h"
#include "passes/tree/to_program.h"
#include "verifier/dependence/place.h"
#include "verifier/dependence/values.h"

namespace uir::autodiff {
namespace {

Interval bits_touched(const Analysis& analysis, Id access) {
  const Place place = place_of(analysis, analysis[access].operand(0));
  const BitSpan span = bits_of(analysis, access, place);
  return interval_of(ProgramValues{analysis}, span.first.values) + spread_of(place, span.first).interval +
         Interval{0, span.count - 1};
}

// A slope that is stored with a fixed-point field lasts until that field is stored again.
void check_fixed_point(const Analysis& analysis, Id store) {
  const Fact& view = analysis.facts[analysis[store].operand(0)];
  for (const Id other : analysis.placement.order) {
    if (analysis[other].op != Op::Store || analysis.facts[other].buffer != view.buffer) continue;
    const Packing& theirs = analysis.facts[analysis[other].operand(0)].packing;
    const bool is_alike = theirs.bits == view.packing.bits && theirs.scale == view.packing.scale;
    if (!is_alike && (other > store || analysis.placement.loop_of[other] != Id::None) &&
        bits_touched(analysis, other).meets(bits_touched(analysis, store)))
      throw GradientError(
          analysis[other].where,
          "this may overwrite a fixed-point field as another type, so its gradient is not defined",
          {fmt::format("the field is stored on line {}", analysis.program.line(store))});
  }
}

}  // namespace

std::optional<Analysis> with_plain_accesses(const Analysis& analysis) {
  bool is_plain = true;
  for (const Id id : analysis.program.ids()) {
    const Statement& statement = analysis[id];
    if (statement.is_sparse())
      throw GradientError(statement.where, "a program with a sparse buffer has no gradient here",
                          {"help: remove blocks=, which keeps the meaning"});
    if (!analysis.placement.needed[id] || (statement.op != Op::Load && statement.op != Op::Store)) continue;
    is_plain &= !analysis.is_partial(id) && !statement.accumulates();
    if (statement.op == Op::Store && analysis.facts[statement.operand(0)].packing.scale != 0)
      check_fixed_point(analysis, id);
  }
  if (is_plain) return std::nullopt;
  LoopTree tree = lower(analysis, {.for_gradient = true});
  for_each_block(tree.body, [](Block& block) {
    for (Node& node : block)
      node.loop = {node.loop.id,   node.loop.stage, LoopKind::Serial,
                   node.loop.part, node.loop.axis,  node.loop.reduces};
  });
  lower_access(tree);
  demote_atomics(tree.body, true);
  block_sums(*tree.exprs, tree.body);
  return to_program(tree).analysis;
}

}  // namespace uir::autodiff
