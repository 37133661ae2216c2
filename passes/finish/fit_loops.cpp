#include "passes/finish/finish.h"
#include "passes/loops/loops.h"

namespace uir {

int lanes_for(const Node& loop, const Target& target) {
  int widest = 1;
  const auto note = [&](Expr expr) { widest = std::max(widest, bytes_of(expr->dtype)); };
  for (Expr part : parts_in(loop.body)) {
    if (part->is_data && (part->op != Op::Load || part->operands.empty() || mentions(part, loop.variable)))
      note(part);
  }
  for_each_node(loop.body, [&](const Node& node) {
    if (node.is_store()) note(node.place);
  });
  return target.lanes(widest);
}

void fit_gpu_kinds(Block& block) {
  for_each_block(block, [](Block& nodes) {
    for (Node& node : nodes) {
      LoopKind& kind = node.loop.kind;
      kind = kind == LoopKind::Block    ? LoopKind::Parallel
             : kind == LoopKind::Thread ? LoopKind::Serial
                                        : kind;
    }
  });
}

void fit_vector_loops(Exprs& exprs, Block& block, const Target& target) {
  Conflicts conflicts;
  replace_loops(
      block, [](const Node& loop) { return loop.loop.kind == LoopKind::Vector; },
      [&](Node loop) {
        const auto count = static_cast<uint64_t>(loop.most_iterations());
        if (loop.is_static_loop() && count <= 64 && std::has_single_bit(count))
          return block_of(std::move(loop));
        const int64_t lanes =
            std::min<int64_t>(lanes_for(loop, target), static_cast<int64_t>(std::bit_floor(count)));
        // What a free count leaves over is not worth code of its own if it is short.
        const bool is_scrap =
            loop.loop.is_scrap || (loop.value->is_free_size_formula() && lanes < lanes_for(loop, target));
        if (lanes < 2 || (lanes < 4 && count < 4) || is_scrap) {
          loop.loop.kind = LoopKind::Serial;
          return block_of(std::move(loop));
        }
        const Tail tail =
            loop.is_sized_loop() &&
                    loop.value->reach().lo().typical() >= (loop.is_static_loop() ? 0 : 4 * lanes) &&
                    can_repeat(conflicts, loop)
                ? Tail::Shift
                : Tail::Peel;
        const LoopId id = loop.loop.id;
        Block pieces = split(exprs, conflicts, std::move(loop), {id, {}, lanes, tail, LoopKind::Vector});
        for (Node& piece : pieces) {
          if (piece.is_loop() && !piece.body[0].value->is(lanes)) piece.body[0].loop.kind = LoopKind::Serial;
        }
        return pieces;
      });
}

}  // namespace uir
