// This comes after all other placement, so that a stage further upstream was planned for the whole of this
// one's region. Whatever is skipped here, its ring then holds all that this stage could ask for.
#include "passes/stages/region.h"
#include "passes/stages/stages.h"

namespace uir {
namespace {

// The stores of the stage that these nodes belong to, and not of stages inside it.
void own_stores(Block& block, std::vector<Node*>& stores) {
  for (Node& node : block) {
    if (node.is_store()) stores.push_back(&node);
    if (!node.is_stage()) own_stores(node.body, stores);
  }
}

// A directive that writes a store anew, as gpu_sort does, may leave no way to tell its slice. That store runs
// for every slice, and so all the stage's stores must, or it would fold into a slice that is complete.
void skip_all_or_none(Node& stage) {
  std::vector<Node*> stores;
  own_stores(stage.body, stores);
  if (std::ranges::none_of(stores, &Node::freshness)) return;
  const BufferUse use = buffer_use(stage.body);
  const auto always_runs = [&](const Node* store) {
    Buffer* buffer = store->place->buffer;
    return !store->freshness && buffer->stage == stage.loop.stage && !use.allocated.contains(buffer);
  };
  if (std::ranges::none_of(stores, always_runs)) return;
  for (Node* store : stores) store->freshness = nullptr;
}

void guard(Exprs& exprs, Node& loop) {
  if (loop.loop.slid_along || loop.loop.kind == LoopKind::Vector || loop.loop.kind == LoopKind::Unroll)
    return;
  std::vector<Node*> stores;
  own_stores(loop.body, stores);
  if (std::ranges::none_of(stores, [&](const Node* store) {
        return store->freshness && mentions(store->freshness, loop.variable);
      }))
    return;
  const BufferUse use = buffer_use(loop.body);
  const ExprSet inner = variables_in(loop.body);
  Expr freshest = nullptr;
  for (const Node* store : stores) {
    if (use.allocated.contains(store->place->buffer)) continue;
    if (!store->freshness) return;
    const Expr own = bounds_of(exprs, store->freshness, inner).hi;
    freshest = freshest ? exprs.apply(Op::Max, {freshest, own}) : own;
  }
  for (Node* store : stores) {
    if (store->freshness == freshest) store->freshness = nullptr;
  }
  if (!freshest) return;
  loop.body =
      block_of(make_guard(exprs, exprs.apply(Op::CmpLe, {exprs.integer(0), freshest}), std::move(loop.body)));
  loop.body[0].loop.skips_slices = true;
}

}  // namespace

void skip_stale_slices(Exprs& exprs, Block& block) {
  for (Node& node : block) {
    if (!node.is_loop()) continue;
    if (node.is_stage()) skip_all_or_none(node);
    guard(exprs, node);
    skip_stale_slices(exprs, node.body);
    if (!node.is_stage()) continue;
    // Computing a slice again is harmless, unless the stage builds it up in several steps, of which some were
    // skipped.
    std::vector<Node*> stores;
    own_stores(node.body, stores);
    const BufferUse use = buffer_use(node.body);
    for (Node* store : stores) {
      const Expr freshness = std::exchange(store->freshness, nullptr);
      if (freshness && use.loaded.contains(store->place->buffer))
        narrow_gate(exprs, *store, exprs.apply(Op::CmpLe, {exprs.integer(0), freshness}));
    }
  }
}

}  // namespace uir
