#include "emit_cuda/plan/steps.h"

#include <set>

#include "uir/error.h"
#include "verifier/dependence/place.h"

namespace uir::cuda {
namespace {

bool prints(const Analysis& analysis, Id id) {
  const Op op = analysis[id].op;
  if (op == Op::Free) return false;
  if (is_constant(op)) return !analysis.is_scalar(id);
  return op == Op::Alloc || op == Op::Store || is_leaf(op) || analysis.facts[id].category == Category::Value;
}

Steps steps_in(const Analysis& analysis, std::span<const Id> order) {
  Steps steps;
  for (size_t k = 0; k < order.size(); k++) {
    const Id id = order[k];
    if (analysis[id].op != Op::Range) {
      if (prints(analysis, id)) steps.push_back({id});
      continue;
    }
    const std::span<const Id> inside = analysis.placement.inside(id);
    k += inside.size() + 1;
    if (extent_of(analysis, id) <= 0) continue;
    const LoopKind kind = analysis[id].kind();
    Step loop{id, true, kind == LoopKind::Block, kind == LoopKind::Thread, steps_in(analysis, inside)};
    for (const Step& inner : loop.body) {
      loop.has_blocks |= inner.has_blocks || needs_host(analysis[inner.id]);
      loop.has_threads |= inner.has_threads;
    }
    if (const auto found =
            std::ranges::find_if(inside, [&](Id inner) { return needs_host(analysis[inner]); });
        kind == LoopKind::Block && found != inside.end())
      throw limit_error(
          "line {} is inside the block loop {}, but only the host can make a sparse buffer, or list its "
          "leaves",
          analysis.program.line(*found), analysis.program.spelling(id));
    if (!loop.body.empty()) steps.push_back(std::move(loop));
  }
  return steps;
}

}  // namespace

Steps steps_of(const Analysis& analysis) { return steps_in(analysis, analysis.placement.order); }

std::vector<Id> inputs_of(const Analysis& analysis, Id id) {
  const Statement& statement = analysis[id];
  std::vector<Id> inputs;
  if (statement.op == Op::Alloc || statement.op == Op::Leaves) return inputs;
  const bool has_view = is_access(statement.op);
  if (has_view) {
    for (const IndexSum& axis : place_of(analysis, statement.operand(0), Within::Leaf).axes) {
      for (const auto& term : axis.values.terms) inputs.push_back(term.first);
    }
    if (const Id leaf = analysis.leaf_of(statement.operand(0)); leaf != Id::None) inputs.push_back(leaf);
  }
  for (size_t k = has_view || is_leaf(statement.op) ? 1 : 0; k < statement.operands.size(); k++)
    inputs.push_back(statement.operand(k));
  return inputs;
}

int64_t extent_of(const Analysis& analysis, Id loop) {
  return static_cast<int64_t>(analysis.interval(analysis[loop].operand(0)).hi);
}

bool has_fixed_bound(const Analysis& analysis, Id loop) {
  return analysis.interval(analysis[loop].operand(0)).is_point();
}

bool is_open_ended(const Analysis& analysis, Id loop) {
  const bool follows_sizes =
      analysis[loop].kind() == LoopKind::Block && !analysis.reach(loop).hi().is_constant();
  return !has_fixed_bound(analysis, loop) && !follows_sizes && extent_of(analysis, loop) > 4096;
}

int64_t Nest::stride(size_t k) const {
  int64_t product = 1;
  while (++k < extents.size()) product *= extents[k];
  return product;
}

Nest nest_at(const Analysis& analysis, const Step& outer, int64_t most) {
  std::set<Id> stored;
  for_each_id(outer, [&](Id id) {
    if (analysis[id].op == Op::Store) stored.insert(analysis.facts[id].buffer);
  });
  const auto can_repeat = [&](const Step& step) {
    const Op op = analysis[step.id].op;
    if (op == Op::Load) return !stored.contains(analysis.facts[step.id].buffer);
    return !step.is_loop && op != Op::Store && op != Op::Alloc;
  };
  const LoopKind kind = analysis[outer.id].kind();
  Nest nest;
  for (const Step* loop = &outer;;) {
    nest.loops.push_back(loop);
    nest.extents.push_back(extent_of(analysis, loop->id));
    nest.by_size.push_back(
        nest.extents.back() == 1 ? 1 : greater(analysis.reach(analysis[loop->id].operand(0)).hi(), 1));
    nest.count *= nest.extents.back();
    const Step& inner = loop->body.back();
    if (!inner.is_loop || !std::all_of(loop->body.begin(), loop->body.end() - 1, can_repeat)) break;
    const int64_t extent = extent_of(analysis, inner.id);
    const bool is_guard = extent == 1;
    if (analysis[inner.id].kind() != kind && !is_guard) break;
    if (is_open_ended(analysis, inner.id) || extent > most / nest.count) break;
    loop = &inner;
  }
  while (analysis[nest.loops.back()->id].kind() != kind) {
    nest.loops.pop_back();
    nest.extents.pop_back();
    nest.by_size.pop_back();
  }
  return nest;
}

}  // namespace uir::cuda
