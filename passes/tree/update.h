// Shifts and masks: what a field, and a store to part of a word, come to.
#pragma once

#include "passes/tree/tree.h"

namespace uir {

Expr mask_of(Exprs& exprs, Expr field);

// With `masks_first`, it takes nothing from the word but the field's bits, as it must if others are being
// stored.
Expr shifted_out(Exprs& exprs, Expr field, bool masks_first);

// The same update, with a mask in place of its field.
Update masked(Exprs& exprs, Update update);

// What the word holds afterwards.
Expr updated(Exprs& exprs, Expr word, const Update& update);

Node make_update(Exprs& exprs, Expr place, const Update& update, Expr gate = nullptr);

// False if a pass has changed the store's value behind its update's back, which leaves a plain store.
inline bool has_update(Exprs& exprs, const Node& store) {
  return store.update.term && updated(exprs, store.place, store.update) == store.value;
}

}  // namespace uir
