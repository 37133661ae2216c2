// A frozen param, such as a network's weights, is the same in every call. What is made from such params alone
// need only be made once.
#pragma once

#include "passes/tree/walk.h"

namespace uir {

// Whether the expression reads nothing but frozen params and tables.
bool is_frozen(Expr value, const std::set<std::string>& frozen);

// Makes a new param of each panel or stage that is so made, and gives the tree that fills those. Both trees
// then have the same params.
//
//   for t: alloc p; for k: p[k] = w[t, k]   =>   once:       for t: for k: p[t, k] = w[t, k]
//          use(p[..])                            each call:  for t: use(p[t, ..])
LoopTree take_frozen_work(LoopTree& tree, const std::set<std::string>& frozen);

}  // namespace uir
