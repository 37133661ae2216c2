// A loop is cut where its accesses pass from one leaf to the next. Each piece then needs one lookup, and is
// dense.
//
//   for j < 18: halo[j] = g[16q + j - 1]   =>   halo[0] = g[16q - 1]
//                                               for j < 16: halo[j + 1] = g[16q + j]
//                                               halo[17] = g[16q + 16]
#include "passes/access/access.h"
#include "passes/loops/loops.h"
#include "passes/tree/linear.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

constexpr size_t kLargestSplitBody = 3000;

struct Crossings {
  int64_t period = 0;             // the extent of a leaf
  std::set<int64_t> phases = {};  // the counters, below the period, at which some access enters a leaf
};

Crossings crossings_of(const Node& loop) {
  Crossings found;
  for (const Access& access : accesses_in(loop.body)) {
    const Buffer& buffer = *access.place->buffer;
    for (size_t axis = 0; buffer.is_sparse() && axis < buffer.shape.size(); axis++) {
      Expr index = access.place->operands[axis];
      while ((index->op == Op::Min || index->op == Op::Max) && index->operands[1]->is_constant())
        index = index->operands[0];
      const int64_t leaf = buffer.blocks.back()[axis];
      Linear rest = linear(index);
      if (index->is_data || rest.scale_of(loop.variable) != 1 || leaf < 4 ||
          (found.period != 0 && found.period != leaf))
        continue;
      std::erase_if(rest.terms,
                    [&](const auto& term) { return term.first == loop.variable || term.second % leaf == 0; });
      const Interval offsets = interval_of(rest);
      if (2 * (offsets.hi - offsets.lo) > leaf) continue;
      found.period = leaf;
      for (const Wide offset : {offsets.lo, offsets.hi})
        found.phases.insert(static_cast<int64_t>((leaf - offset % leaf) % leaf));
    }
  }
  return found;
}

Block pieces_of(Exprs& exprs, Node loop) {
  const bool may_split =
      loop.is_static_loop() && (loop.loop.kind == LoopKind::Serial || loop.loop.kind == LoopKind::Vector);
  const Crossings crossings = may_split ? crossings_of(loop) : Crossings();
  const int64_t count = loop.most_iterations();
  if (crossings.period > 0 && count >= 2 * crossings.period) {
    Conflicts unasked;
    const LoopKind kind = std::exchange(loop.loop.kind, LoopKind::Serial);
    const LoopId id = loop.loop.id;
    return split(exprs, unasked, std::move(loop), {id, {}, crossings.period, Tail::Peel, kind});
  }
  std::set<int64_t> cuts = {0, count};
  for (const int64_t phase : crossings.phases) {
    for (int64_t cut = phase; cut < count; cut += crossings.period) cuts.insert(cut);
  }
  if (cuts.size() <= 2 || cuts.size() * size_of(loop.body) > kLargestSplitBody)
    return block_of(std::move(loop));
  Block pieces;
  for (auto cut = cuts.begin(); *cut < count; ++cut) {
    const Expr bound = exprs.integer(*std::next(cut) - *cut);
    const Expr counter = exprs.counter(loop.variable->name, bound);
    const Expr own = bound->is(1) ? exprs.integer(0) : counter;
    pieces.push_back(
        make_loop(counter, bound, body_at(exprs, loop, exprs.apply(Op::Add, own, *cut)), loop.loop));
    pieces.back().line = loop.line;
    if (bound->is(1)) pieces.back().loop.kind = LoopKind::Serial;
  }
  return pieces;
}

}  // namespace

void split_at_leaves(Exprs& exprs, Block& block) {
  replace_loops(block, goes_by_leaves, [&](Node loop) {
    Block pieces = pieces_of(exprs, std::move(loop));
    for (Node& piece : pieces) split_at_leaves(exprs, piece.body);
    return pieces;
  });
}

}  // namespace uir
