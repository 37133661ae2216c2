// Every thread goes through all the terms, in order, and folds those whose row is its own. So no two threads
// share an element, and each element gets its terms in the order that the program gives.
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// The loop's body, or that of a loop in it, whose statements from some place on all know the row.
std::pair<Block*, Block::iterator> where_known(Node& loop, Expr row) {
  const auto defines = [&](const Node& node) { return mentions_any(row, variables_in(only(node))); };
  const auto rest = std::ranges::find_if(loop.body.rbegin(), loop.body.rend(), defines).base();
  const auto is_let = [](const Node& node) { return node.kind == Node::Kind::Let; };
  if (std::all_of(loop.body.begin(), rest, is_let)) return {&loop.body, rest};
  if (rest != loop.body.end() || !std::all_of(loop.body.begin(), rest - 1, is_let))
    throw refusal("{} does other work before it knows a term's row, and each thread would repeat that",
                  loop.name());
  return where_known(loop.body.back(), row);
}

}  // namespace

Expr folded_place(const Node& loop) {
  if (!only_folds(loop, true)) return nullptr;
  Expr place = nullptr;
  const bool differs = any_node(loop.body, [&](const Node& node) {
    if (!node.is_store()) return false;
    if (!place) place = node.place;
    return place->operands.empty() || node.place->buffer != place->buffer ||
           node.place->operands[0] != place->operands[0];
  });
  return differs ? nullptr : place;
}

Node partition(Exprs& exprs, Node loop, int64_t rows) {
  const Expr place = folded_place(loop);
  if (!place) throw refusal("{} must do nothing but fold each term into one row of one buffer", loop.name());
  Buffer* buffer = place->buffer;
  const Expr row = place->operands[0];
  rows = std::min(rows, buffer->shape[0].most());
  const Expr last = exprs.integer(buffer->shape[0] - 1);
  const Expr parts = exprs.add(exprs.apply(Op::Div, last, rows), exprs.integer(1));
  const Expr part = exprs.counter(counter_name(loop.name()) + "_owner", parts);

  // Under the guard this is the row. It is what lets the verifier see that the threads keep apart.
  const Expr owned = exprs.apply(
      Op::Min, {exprs.add(exprs.apply(Op::Mul, part, rows), exprs.apply(Op::Mod, row, rows)), last});
  const auto [block, rest] = where_known(loop, row);
  Block folds = Rewriter(exprs).redirect(buffer, [&](std::vector<Expr> indices) {
    indices[0] = owned;
    return exprs.element(buffer, std::move(indices));
  })(Nodes(rest, block->end()));
  block->erase(rest, block->end());
  block->push_back(
      make_guard(exprs, exprs.apply(Op::CmpEq, {exprs.apply(Op::Div, row, rows), part}), std::move(folds)));
  const LoopInfo info = {.stage = loop.loop.stage, .kind = LoopKind::Parallel, .part = loop.loop.part};
  loop.loop.kind = LoopKind::Serial;
  return make_loop(part, parts, block_of(std::move(loop)), info);
}

}  // namespace uir
