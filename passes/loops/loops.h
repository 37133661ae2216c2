// The rewrites of single loops. Each checks that it keeps the result, and throws a Refusal if it would not.
#pragma once

#include "passes/loops/conflicts.h"

namespace uir {

// What a split does when its factor does not divide the loop's bound.
enum class Tail : uint8_t {
  Peel,   // the remaining iterations get a copy of the loops
  Guard,  // the last inner loop is shorter
  Shift,  // the last inner loop starts early, and does some iterations again
  Mask,   // the last inner loop is as long as the others, and stores nothing past the end
};

struct Split {
  LoopId outer;
  LoopId inner;
  int64_t factor;
  Tail tail = Tail::Peel;
  LoopKind inner_kind = LoopKind::Serial;
};

//   for i < 10: body(i)   =>   for o < 2: for n < 4: body(o*4 + n)
//                              for o < 1: for n < 2: body(8 + n)
Block split(Exprs& exprs, Conflicts& conflicts, Node loop, const Split& how);

// Whether doing an iteration of the loop a second time, later on, changes nothing.
bool can_repeat(Conflicts& conflicts, const Node& loop);

//   for i < 3: for j < 4: body(i, j)   =>   for f < 12: body(f / 4, f mod 4)
Node fuse(Exprs& exprs, const Node& outer, LoopId id);

// Moves the loop inside each loop of its body that passes `test`, or that holds one which does. The other
// statements get copies of it, and an alloc that they share gets an axis for it.
//
//   for j: s = 0                 for j: s[j] = 0
//          for k: s += a[k, j]   =>   for k: for j: s[j] += a[k, j]
//          y[j] = s              for j: y[j] = s[j]
Block sink(Exprs& exprs, Conflicts& conflicts, Node loop, const std::function<bool(const Node&)>& test);

// Runs the loop at block[second] within the one at block[first], which has the same bound.
//
//   for k: a += u(k)   =>   for k: a += u(k)
//   for k: b += v(k)               b += v(k)
void compute_with(Exprs& exprs, Conflicts& conflicts, Block& block, size_t first, size_t second);

// Gives each iteration of the loops that pass `test` a partial result of its own, and folds those afterwards.
// That regroups the fold, so sums and products of floats need `relaxed`, unless the iterations are the blocks
// of a long sum (blocked_sums.h).
//
//   for o: for n: h[x[o, n]] += 1   =>   for o: for n: p[o, x[o, n]] += 1
//                                        for o: for b: h[b] += p[o, b]
void rfactor(Exprs& exprs, Block& block, const std::function<bool(const Node&)>& test, bool relaxed);

// Takes two terms of a sum of narrow products at a time, as the halves of two words. A CPU has one
// instruction for that, and the words are operands that `pack` can make once.
//
//   for k < 8: s += a[k] * b[k]   =>   for k < 4: s += paired_products(a[2k] : a[2k + 1], b[2k] : b[2k + 1])
Node pair_terms(Exprs& exprs, Node loop);
bool can_pair(const Node& loop);

// A buffer to which a loop does nothing but `buffer[i] = op(buffer[i], term)`.
struct Fold {
  Buffer* buffer;
  Op op;
};

// One for each buffer that the loop stores to. Refuses a loop that does more, or whose folds may not be
// regrouped.
std::vector<Fold> folds_of(const Node& loop, bool relaxed);

// Whether rfactor would accept the loop.
bool only_folds(const Node& loop, bool relaxed);

// Runs a fold in parallel and keeps its order, by giving each thread some rows of the result.
//
//   for i: y[x[i]] += v[i]   =>   parallel p: for i: if x[i] / rows == p: y[x[i]] += v[i]
Node partition(Exprs& exprs, Node loop, int64_t rows);

// An element that the loop folds into, if all that it stores is in that element's row. Or else null.
Expr folded_place(const Node& loop);

// Gives an element that a loop updates over and over a scalar of its own.
//
//   y[i] = 0                      s = 0
//   for k: y[i] += a[k]   =>      for k: s += a[k]
//                                 y[i] = s
void keep_accumulators(Exprs& exprs, Block& block);

// Gives a variable to each bound that comes only from params that nothing stores to. Its loop can then move.
void hoist_bounds(Exprs& exprs, Block& block);

}  // namespace uir
