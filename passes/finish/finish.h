// The passes that follow a schedule. None changes the order in which anything happens.
#pragma once

#include "passes/target.h"
#include "passes/tree/walk.h"

namespace uir {

// Cuts each vector loop into loops that are one vector long, and a serial remainder.
void fit_vector_loops(Exprs& exprs, Block& block, const Target& target);

// On a CPU, blocks are shared out among the cores, and a block's threads take turns.
void fit_gpu_kinds(Block& block);

// How many iterations of the loop fit in a vector, going by the widest value that differs between them.
int lanes_for(const Node& loop, const Target& target);

// Skips the folds whose results a `where` throws away, and the terms from which on it throws all away.
void skip_masked(Exprs& exprs, Block& block);

// Replaces each unroll loop with copies of its body, and each loop of one iteration with its body.
void unroll_loops(Exprs& exprs, Block& block);

// Replaces a small alloc whose places are all constant, and whose stores are in no loop, with lets.
void forward_stores(Exprs& exprs, Block& block);

// Drops the 0.0 that a float sum starts from, where that cannot change the sign of a zero.
void drop_zero_adds(Exprs& exprs, Block& block);

// Removes the allocs that nothing loads, with their stores.
void remove_dead_scratch(Block& block);
void remove_dead_scratch(Block& block, const std::set<Buffer*>& used_later);  // for a part of a program

// Gives the iterations of a loop in which clamps and masks do nothing a copy of the body without them.
//
//   for i < 100: f(clamp(i - 1, 0, 97))   =>   f(0);  for i < 98: f(i);  f(97)
void peel_borders(Exprs& exprs, Block& block);

// Splits a loop of a stage where that makes a div and a mod of its counter go away.
void split_flattened_axes(Exprs& exprs, Block& block);

// Makes one loop of two that a reduction nest steps through as one, in every buffer.
void merge_adjacent_axes(Exprs& exprs, Block& block);

// Lets stages whose lifetimes do not overlap use one buffer.
void share_buffers(Exprs& exprs, Block& block);

// Turns a float multiply that feeds an add into an fma. This changes results: it is for --relaxed-math alone.
void fuse_multiply_adds(Exprs& exprs, Block& block);

void fill_in_place(LoopTree& tree);

}  // namespace uir
