#include "passes/tree/update.h"

#include "passes/tree/halves.h"

namespace uir {
namespace {

Expr both_bits(Exprs& exprs, Expr a, Expr mask) {
  return exprs.apply(Op::Not, {mask})->is(0) ? a : exprs.apply(Op::And, {a, mask});
}

// The fold of two numbers that lie at the mask's bits.
Expr folded_in_place(Exprs& exprs, Expr word, const Update& update) {
  const DType dtype = integer_dtype(bytes_of(word->dtype), false);
  const Expr mask = exprs.cast(dtype, update.mask);
  const Expr old = both_bits(exprs, exprs.cast(dtype, word), mask);
  Expr term = both_bits(exprs, exprs.cast(dtype, update.term), mask);
  if (update.fold == Op::Mul)
    term = exprs.apply(Op::Div, {term, both_bits(exprs, mask, exprs.apply(Op::Neg, {mask}))});
  if (!update.is_signed || (update.fold != Op::Min && update.fold != Op::Max))
    return exprs.apply(update.fold, {old, term});
  Expr below = exprs.apply(Op::Shr, mask, 1);
  for (int step = 1; step < bits_of(dtype); step *= 2)
    below = exprs.apply(Op::Or, {below, exprs.apply(Op::Shr, below, step)});
  const auto flipped = [&](Expr bits) {  // with the sign flipped, they compare as unsigned numbers do
    return exprs.apply(Op::Xor, {bits, both_bits(exprs, mask, exprs.apply(Op::Not, {below}))});
  };
  return flipped(exprs.apply(update.fold, {flipped(old), flipped(term)}));
}

}  // namespace

Expr mask_of(Exprs& exprs, Expr field) {
  const DType dtype = field->operands[0]->dtype;
  return exprs.apply(Op::Shl, {exprs.cast(dtype, exprs.integer(field->interval.hi, field->dtype)),
                               exprs.cast(dtype, field->operands[1])});
}

Expr shifted_out(Exprs& exprs, Expr field, bool masks_first) {
  const Expr word =
      masks_first ? exprs.apply(Op::And, {field->operands[0], mask_of(exprs, field)}) : field->operands[0];
  const Expr low =
      exprs.apply(Op::Shr, {exprs.cast(field->dtype, word), exprs.cast(field->dtype, field->operands[1])});
  return field->interval.holds(low->interval) ? low : exprs.apply(Op::And, low, field->interval.hi);
}

Update masked(Exprs& exprs, Update update) {
  if (!update.field) return update;
  const Expr field = std::exchange(update.field, nullptr);
  update.mask = mask_of(exprs, field);
  update.term = exprs.apply(Op::Shl, {update.term, exprs.cast(update.term->dtype, field->operands[1])});
  return update;
}

Expr updated(Exprs& exprs, Expr word, const Update& update) {
  if (update.field) return updated(exprs, word, masked(exprs, update));
  if (!update.mask) return native(exprs, update.fold, word->dtype, {word, update.term});
  const Expr fresh = update.fold == Op::Invalid
                         ? update.term
                         : exprs.cast(word->dtype, folded_in_place(exprs, word, update));
  const Expr others = exprs.apply(Op::Not, {update.mask});
  return others->is(0)
             ? fresh
             : exprs.apply(Op::Or, {both_bits(exprs, word, others), both_bits(exprs, fresh, update.mask)});
}

Node make_update(Exprs& exprs, Expr place, const Update& update, Expr gate) {
  Node store = make_store(place, updated(exprs, place, update), gate);
  store.update = update;
  return store;
}

}  // namespace uir
