#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// The one statement of a perfect nest, if it adds a product of 16-bit numbers to an i32 that stays the same.
const Node* narrow_product_in(const Node& loop) {
  const Node* node = &loop;
  for (; node->is_sized_loop() && node->body.size() == 1; node = node->body.data()) {
  }
  if (!node->is_update() || node->gate || node->update.term || node->value->op != Op::Add ||
      node->value->dtype != DType::I32 || node->value->operands[0] != node->place ||
      mentions_any(node->place, variables_in(only(loop))))
    return nullptr;
  const auto is_narrow = [&](Expr factor) {
    const auto is_total = [&](Expr part) { return part->buffer == node->place->buffer; };
    return factor->is_data && Interval::whole(DType::I16).holds(factor->interval) &&
           std::ranges::none_of(parts_of({factor}), is_total);
  };
  const Expr term = node->value->operands[1];
  return term->op == Op::Mul && std::ranges::all_of(term->operands, is_narrow) ? node : nullptr;
}

}  // namespace

bool can_pair(const Node& loop) {
  return loop.is_static_loop() && !loop.is_stage() && loop.most_iterations() >= 2 && narrow_product_in(loop);
}

Node pair_terms(Exprs& exprs, Node loop) {
  if (!can_pair(loop))
    throw refusal("{} needs a static bound, and must only add products of 16-bit numbers to one i32",
                  loop.name());
  const int64_t count = loop.most_iterations();
  const Expr pairs = exprs.integer((count + 1) / 2);
  const Expr counter = exprs.counter(loop.variable->name, pairs);
  const Expr first = exprs.apply(Op::Mul, counter, 2);
  const Expr second = exprs.apply(Op::Add, first, 1);
  const auto word_of = [&](Expr factor) {
    const Expr low = Rewriter(exprs).replace(loop.variable, first)(factor);
    const Expr next = Rewriter(exprs).replace(loop.variable, exprs.apply(Op::Min, second, count - 1))(factor);
    const Expr high = exprs.apply(Op::Where, {exprs.apply(Op::CmpLt, second, count), next, exprs.integer(0)});
    return exprs.apply(Op::Or, {exprs.apply(Op::And, low, 0xffff), exprs.apply(Op::Shl, high, 16)});
  };
  const Expr term = narrow_product_in(loop)->value->operands[1];
  Rewriter(exprs)
      .replace(term, exprs.paired_products(word_of(term->operands[0]), word_of(term->operands[1])))
      .edit(loop.body);
  loop.variable = counter;
  loop.value = pairs;
  return loop;
}

}  // namespace uir
