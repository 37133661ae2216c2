#include "passes/tree/rewriter.h"

#include "passes/tree/update.h"

namespace uir {

Rewriter& Rewriter::redirect(Buffer* from, Buffer* to) {
  return redirect(from,
                  [this, to](std::vector<Expr> indices) { return exprs_.element(to, std::move(indices)); });
}

Expr Rewriter::operator()(Expr expr) {
  if (!expr || expr->is_constant()) return expr;
  if (const auto found = done_.find(expr); found != done_.end()) return found->second;
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : operands) operand = (*this)(operand);
  const auto moved = redirected_.find(expr->buffer);
  const Expr made = moved != redirected_.end() ? moved->second(std::move(operands))
                                               : exprs_.with_operands(expr, std::move(operands));
  if (made->line == 0 && made->op == Op::Load) made->line = expr->line;
  if (made->name.empty() && made->buffer && made->buffer == expr->buffer) made->name = expr->name;
  return done_[expr] = made;
}

void Rewriter::edit(Block& block) {
  for (Node& node : block) {
    edit(node);
    edit(node.body);
  }
}

void Rewriter::edit(Node& node) {
  if (node.place && !has_update(exprs_, node)) node.update = {};
  Update& update = node.update;
  for (Expr* expr :
       {&node.value, &node.place, &node.gate, &node.freshness, &update.term, &update.mask, &update.field})
    *expr = (*this)(*expr);
  for (Expr& mark : node.marks) mark = (*this)(mark);
  if (node.place && update.term) node.value = updated(exprs_, node.place, update);
}

void Rewriter::copy_loop(const Node& node, Block& out) {
  const Expr bound = (*this)(node.value);
  if (bound->interval.hi <= 0) return;
  const Expr counter = exprs_.counter(node.variable->name, bound);
  replace(node.variable, counter->interval.hi == 0 ? exprs_.integer(0) : counter);
  Block body = (*this)(node.body);
  const bool launches = node.loop.kind == LoopKind::Block || node.loop.kind == LoopKind::Thread;
  if (dissolve_ && bound->is(1) && !launches) return append(out, std::move(body));
  if (std::ranges::none_of(body, [](const Node& inner) { return inner.is_loop() || inner.is_store(); }))
    return;
  out.push_back(make_loop(counter, bound, std::move(body), node.loop));
  out.back().kind = node.kind;
  out.back().line = node.line;
}

Block Rewriter::operator()(Nodes nodes) {
  Block out;
  for (const Node& node : nodes) {
    if (node.is_loop()) {
      copy_loop(node, out);
    } else if (node.kind == Node::Kind::Alloc) {
      out.push_back(make_alloc(exprs_.buffer(*node.buffer)));
      redirect(node.buffer, out.back().buffer);
    } else if (const Expr value = (*this)(node.value); node.kind == Node::Kind::Let) {
      if (!value->operands.empty() || value->op == Op::Load)
        out.push_back(make_let(exprs_.variable_for(node.variable->name, value), value));
      replace(node.variable, value->is_constant() || value->is_variable() ? value : out.back().variable);
    } else if (const Expr gate = (*this)(node.gate); !gate || !gate->is(0)) {
      edit(out.emplace_back(node));
      if (gate && gate->is(1)) out.back().gate = nullptr;
    }
  }
  return out;
}

}  // namespace uir
