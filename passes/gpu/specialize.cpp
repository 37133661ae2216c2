// All the threads of a block take the same copy, so the choice costs no divergence.
//
//   block b < 10: thread t < 34: s[t] = x[clamp(b*32 + t - 1, 0, 319)]
//   =>
//   block b < 10: if 1 <= b <= 8: thread t < 34: s[t] = x[b*32 + t - 1]
//                 else:           thread t < 34: s[t] = x[clamp(b*32 + t - 1, 0, 319)]
#include "passes/finish/finish.h"
#include "passes/finish/interior.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

constexpr int64_t kWidestVector = 16;

void write_out_vectors(Block& nest) {
  for_each_block(nest, [](Block& block) {
    for (Node& node : block) {
      if (node.is_static_loop() && node.loop.kind == LoopKind::Vector &&
          node.most_iterations() <= kWidestVector)
        node.loop.kind = LoopKind::Unroll;
    }
  });
}

// With the clamps that to_program would add, where a masked tail reaches past a buffer.
std::vector<Expr> tests_in(Exprs& exprs, const Node& nest) {
  std::vector<Expr> tests = parts_in(only(nest));
  std::erase_if(tests, [](Expr part) { return !is_test(part); });
  for (const Access& access : accesses_in(only(nest))) {
    const Expr place = access.place;
    for (size_t axis = 0; axis < place->operands.size(); axis++) {
      const Expr clamped = exprs.clamp(place->operands[axis], 0, place->buffer->shape[axis] - 1);
      if (is_test(clamped)) tests.push_back(clamped);
    }
  }
  return tests;
}

Block specialized(Exprs& exprs, Node nest, const std::vector<Expr>& tiles) {
  const std::vector<Expr> tests = tests_in(exprs, nest);
  Rewriter narrow(exprs);
  Expr inside = exprs.integer(1, DType::Bool);
  for (Expr tile : tiles) {
    if (tile->ends) continue;  // a clamp could not narrow it at the least sizes
    const Interval interior = interior_of(exprs, tile, tests);
    // A guard narrows no interval, so under the guard the counter is clamped.
    const Expr clamped = exprs.clamp(tile, interior.lo, interior.hi);
    if (interior == tile->interval) continue;
    narrow.replace(tile, clamped);
    inside = exprs.apply(Op::And, {inside, exprs.apply(Op::CmpEq, {tile, clamped})});
  }
  Block fast = narrow(only(nest));
  write_out_vectors(fast);
  if (inside->is(1)) return fast;
  Block both = block_of(make_guard(exprs, inside, std::move(fast)));
  both.push_back(make_guard(exprs, exprs.apply(Op::Not, {inside}), block_of(std::move(nest))));
  return both;
}

void specialize_in(Exprs& exprs, Block& block, std::vector<Expr>& tiles) {
  Block result;
  for (Node& node : block) {
    if (is_thread(node)) {
      append(result, specialized(exprs, std::move(node), tiles));
      continue;
    }
    if (is_block(node)) tiles.push_back(node.variable);
    specialize_in(exprs, node.body, tiles);
    if (is_block(node)) tiles.pop_back();
    result.push_back(std::move(node));
  }
  block = std::move(result);
}

bool merge_into(Exprs& exprs, Node& first, const Node& second) {
  Node* a = &first;
  const Node* b = &second;
  Rewriter rename(exprs);
  const auto goes_on = [](const Node& loop) { return loop.body.size() == 1 && is_thread(loop.body[0]); };
  for (;; a = a->body.data(), b = b->body.data()) {
    if (!a->is_sized_loop() || a->value != b->value || goes_on(*a) != goes_on(*b)) return false;
    rename.replace(b->variable, a->variable);
    if (!goes_on(*a)) break;
  }
  if (buffer_use(only(first)).shared_with(buffer_use(only(second)))) return false;
  append(a->body, rename(b->body));
  return true;
}

}  // namespace

void specialize_tiles(Exprs& exprs, Block& block) {
  std::vector<Expr> tiles;
  specialize_in(exprs, block, tiles);
}

void share_gpu_buffers(Exprs& exprs, Block& block) {
  for_each_block(block, [](Block& nodes) {
    for (Node& tile : nodes) {
      for (auto alloc = tile.body.end(); is_block(tile) && alloc != tile.body.begin();) {
        if (!(--alloc)->buffer || !alloc->buffer->stage) continue;
        const auto uses_it = [&](const Node& node) { return buffer_use(only(node)).touches(alloc->buffer); };
        std::rotate(alloc, alloc + 1, std::find_if(alloc + 1, tile.body.end(), uses_it));
      }
    }
  });
  share_buffers(exprs, block);
}

void merge_thread_nests(Exprs& exprs, Block& block) {
  for_each_block(block, [&](Block& nodes) {
    for (size_t k = nodes.size(); k-- > 1;) {
      if (is_thread(nodes[k - 1]) && is_thread(nodes[k]) && merge_into(exprs, nodes[k - 1], nodes[k]))
        nodes.erase(nodes.begin() + static_cast<int64_t>(k));
    }
  });
}

}  // namespace uir
