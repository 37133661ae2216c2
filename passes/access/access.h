// The passes that turn fields, accumulates and sparse buffers into words, atomics and lookups.
#pragma once

#include "passes/tree/tree.h"

namespace uir {

void slice_bits(Exprs& exprs, Block& block);
void lower_access(LoopTree& tree);

// Marks each update whose word no other iteration touches. The mark stays with the store through other
// passes.
void find_owners(Block& block, bool of_folds);

// A schedule may yet share out the loop around an accumulate, so those wait for the second run.
void demote_atomics(Block& block, bool of_folds);

void merge_field_stores(Exprs& exprs, Block& block);
void split_at_leaves(Exprs& exprs, Block& block);

}  // namespace uir
