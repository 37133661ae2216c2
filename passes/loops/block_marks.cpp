// Where the blocks of a long sum begin.
#include <bit>

#include "passes/loops/blocked_sums.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

int64_t slices_in_block(int64_t in_slice) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(kSumBlock / in_slice)));
}

// The same where the sizes decide it.
Expr slices_in_block(Exprs& exprs, Expr in_slice) {
  if (in_slice->is_constant()) return exprs.integer(slices_in_block(in_slice->number()));
  Expr slices = exprs.integer(1);
  for (int64_t more = 2; more <= kSumBlock; more *= 2)
    slices = exprs.apply(Op::Where,
                         {exprs.apply(Op::CmpLe, in_slice, kSumBlock / more), exprs.integer(more), slices});
  return slices;
}

// One condition for each level: the term begins a block, it begins a block of blocks, and so on.
//
// With free sizes there is a level for each that some size has. At a size that lacks one, its blocks are
// those of the level above, and adding a lone sum to 0 changes nothing.
std::vector<Expr> marks_for(Exprs& exprs, const std::vector<const Node*>& loops) {
  std::vector<std::pair<Expr, Expr>> levels;          // whether it is there, and its mark
  Expr starts_slice = exprs.integer(1, DType::Bool);  // the counters of the later loops are all 0
  Expr in_slice = exprs.integer(1);                   // terms, or sums of the level below
  for (size_t axis = loops.size(); axis-- > 0;) {
    const Node& loop = *loops[axis];
    const auto is_zero = [&](Expr number) {
      return exprs.apply(Op::And, {starts_slice, exprs.apply(Op::CmpEq, number, 0)});
    };
    Expr slices =
        exprs.apply(Op::Max, loop.is_sized_loop() ? loop.value : exprs.integer(loop.most_iterations()), 1);
    Expr left = nullptr;  // of the whole axis, after its cuts
    Expr last_cut = nullptr;
    for (Expr stride = exprs.integer(1);; in_slice = exprs.integer(1)) {
      const Expr uncut = exprs.apply(Op::Mul, {exprs.apply(Op::Min, slices, kSumBlock + 1), in_slice});
      left = last_cut ? exprs.apply(Op::Where, {last_cut, uncut, left}) : uncut;
      last_cut = exprs.apply(Op::CmpLt, {exprs.integer(kSumBlock), uncut});
      if (last_cut->is(0)) break;
      const Expr taken = slices_in_block(exprs, in_slice);
      stride = exprs.apply(Op::Mul, {stride, taken});
      slices = exprs.apply(Op::Add, exprs.apply(Op::Div, {exprs.apply(Op::Sub, slices, 1), taken}), 1);
      // If whole blocks are full, an outermost axis that is too short to be cut is one block: the whole sum.
      const bool needs_no_test = axis == 0 && in_slice->is_constant() && kSumBlock % in_slice->number() == 0;
      levels.emplace_back(needs_no_test ? exprs.integer(1, DType::Bool) : last_cut,
                          is_zero(exprs.apply(Op::Mod, {loop.variable, stride})));
    }
    in_slice = exprs.apply(Op::Min, left, kSumBlock);
    starts_slice = is_zero(loop.variable);
  }
  std::vector<Expr> marks(levels.size());
  for (size_t level = levels.size(); level-- > 0;)
    marks[level] = starts_slice =
        exprs.apply(Op::Where, {levels[level].first, levels[level].second, starts_slice});
  return marks;
}

void mark_inside(Exprs& exprs, Block& block, Buffer* sum, std::vector<const Node*>& around) {
  for (Node& node : block) {
    if (node.is_update() && node.place->buffer == sum) {
      std::vector<const Node*> terms = around;
      std::erase_if(terms, [&](const Node* loop) { return mentions(node.place, loop->variable); });
      node.marks = marks_for(exprs, terms);
    }
    around.push_back(&node);
    mark_inside(exprs, node.body, sum, around);
    around.pop_back();
  }
}

}  // namespace

std::optional<BlockCut> cut_of(const std::vector<const Node*>& terms, int64_t blocks) {
  double count = 1;
  for (const Node* loop : terms) {
    if (!loop->loop.reduces || !loop->is_static_loop() || !loop->loop.id) return std::nullopt;
    count *= static_cast<double>(loop->most_iterations());
  }
  if (count < static_cast<double>(blocks * kSumBlock) || terms.back()->body.back().marks.empty())
    return std::nullopt;
  int64_t in_slice = 1;
  for (size_t axis = terms.size(); axis-- > 0; in_slice *= terms[axis]->most_iterations()) {
    if (terms[axis]->most_iterations() * in_slice > kSumBlock)
      return BlockCut{axis, slices_in_block(in_slice)};
  }
  return std::nullopt;
}

void mark_blocks(Exprs& exprs, Block& scope, Buffer* sum) {
  std::vector<const Node*> around;
  mark_inside(exprs, scope, sum, around);
}

void mark_regrouped_sums(Exprs& exprs, Block& block) {
  for_each_block(block, [&](Block& scope) {
    for (const Node& node : scope) {
      if (node.buffer && node.buffer->regrouped) mark_blocks(exprs, scope, node.buffer);
    }
  });
}

bool adds_in_blocks(Nodes nodes, const Buffer* sum) {
  return any_node(nodes, [&](const Node& node) { return !node.marks.empty() && node.place->buffer == sum; });
}

bool begins_only_every(Exprs& exprs, Expr mark, const Node& loop, int64_t period) {
  const int64_t count = loop.most_iterations();
  if (count <= 1) return true;
  period = std::min(period, count);
  const Expr round = exprs.counter("round", exprs.integer(ceil_div(count, period)));
  const Expr within = exprs.apply(Op::Add, exprs.counter("within", exprs.integer(period - 1)), 1);
  const Expr between =
      exprs.add(exprs.apply(Op::Mul, count == period ? exprs.integer(0) : round, period), within);
  return Rewriter(exprs).replace(loop.variable, between)(mark)->is(0);
}

}  // namespace uir
