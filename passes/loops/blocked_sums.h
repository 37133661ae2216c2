// A float sum of over 1,024 terms adds them in blocks, and then adds the blocks' sums in the same way; "Long
// sums" in docs/language.md has the rule.
//
// A schedule sees such a sum as one plain nest with one accumulator, so that %sum.r1 is the whole axis. The
// store that adds a term only carries marks, which say whether that term begins a block, and which every
// rewrite takes along. Once the loops are arranged, the marks become code.
#pragma once

#include <optional>

#include "passes/tree/walk.h"

namespace uir {

inline constexpr int64_t kSumBlock = 1024;

// Of the loops over a long sum's terms, the one that its blocks cut, and the iterations in a block.
struct BlockCut {
  size_t loop;
  int64_t iterations;
};

// Nothing unless these perfectly nested loops are all of a sum that has at least `blocks` blocks.
std::optional<BlockCut> cut_of(const std::vector<const Node*>& terms, int64_t blocks);

// Marks the stores that add to `sum`, whose alloc is in `scope`. Their terms have the shape of the loops
// around them, apart from those that choose an element of the sum.
void mark_blocks(Exprs& exprs, Block& scope, Buffer* sum);

// Marks anew each sum that is `regrouped`, since its partial results take their terms in other loops.
void mark_regrouped_sums(Exprs& exprs, Block& block);

// Whether the nodes add to `sum` in blocks.
bool adds_in_blocks(Nodes nodes, const Buffer* sum);

// Whether `mark` is sure to be false wherever the loop's counter is no multiple of `period`.
bool begins_only_every(Exprs& exprs, Expr mark, const Node& loop, int64_t period = int64_t{1} << 31);

// Turns the marks into code.
//
//   s = 0                          s = 0; t = 0
//   for k < 4096: s += x[k]   =>   for b < 4: t += s; s = 0
//   y = s                                     for k < 1024: s += x[b*1024 + k]
//                                  y = t + s
void block_sums(Exprs& exprs, Block& block);

// If each iteration of the loops that pass `test` adds exactly one block, gives each block a result of its
// own, and adds those afterwards. That is the sum's own order, so it keeps every bit. Gives false, and
// changes nothing, for any other loops.
//
//   for b: for k: s += x[b*1024 + k]   =>   for b: p[b] = 0; for k: p[b] += x[b*1024 + k]
//                                           for b: s += p[b]
bool factor_blocks(Exprs& exprs, Block& block, const std::function<bool(const Node&)>& test);

// The name of the loop that then adds up one loop's results.
inline std::string merge_of(const std::string& loop) { return counter_name(loop) + "_merge"; }

}  // namespace uir
