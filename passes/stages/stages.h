// The rewrites of stages: where one is computed and stored, and how its buffer is laid out. Each throws a
// Refusal if it would change the result.
#pragma once

#include <optional>

#include "passes/tree/walk.h"

namespace uir {

// A buffer that a directive names, with the copies that peeling has made of it.
struct NamedBuffer {
  std::string name;
  std::set<const Buffer*> copies;
};

// Widens a region along an axis of the value, so that threads can fill it with wide accesses.
struct RegionAlignment {
  int64_t axis;
  int64_t multiple;               // of its length
  std::optional<int64_t> offset;  // what its start leaves, divided by the multiple, if the start is to move
};

// Moves a stage into each copy of `loop`, where it computes only what one iteration reads.
//
//   for y < 102: p[y] = f(y)                  for y < 100: for a < 3: p[a] = f(y + a)
//   for y < 100: q[y] = p[y] + p[y + 2]   =>               q[y] = p[0] + p[2]
//
// With `stored_at`, a loop around that one or none for the top level, the buffer outlives an iteration. If
// what is read then moves along one axis, that axis becomes a ring, and only the new slices are computed.
void compute_at(LoopTree& tree, StageId stage, LoopId loop, std::optional<LoopId> stored_at,
                const std::vector<RegionAlignment>& alignments);

// Makes each loop of a sliding stage skip the slices that are in its ring already.
void skip_stale_slices(Exprs& exprs, Block& block);

// Gives `consumer`, a stage or a range, a new stage to read in the place of `source`: a copy of its elements,
// or a clone of its computation.
enum class Duplicate : uint8_t { Copy, Clone };
void duplicate(LoopTree& tree, Duplicate how, const NamedBuffer& source, LoopId consumer, StageId made);

// Makes a stage of what a window folds along its inner axes, which the outputs along `taps` then share.
//
//   for y: for a < 5: for b < 5: m = min(m, x[y + a, b])   =>   for u: for b < 5: r[u] = min(r[u], x[u, b])
//                                                               for y: for a < 5: m = min(m, r[y + a])
void separate(LoopTree& tree, LoopId taps, StageId made);
bool can_separate(Exprs& exprs, const Node& stage, LoopId taps);

// Works out, before the loop, each operand of a fold inside it that all its iterations share. Gives the loop
// alone if there is none.
//
//   for i: for j: for k: y[i, j] += a[i, k] * b[j, k]   =>   for k: for j: p[k, j] = b[j, k]
//                                                            for i: for j: for k: y[i, j] += a[i, k] * p[k,
//                                                            j]
Block pack(Exprs& exprs, Node loop);

inline constexpr int64_t kNeighbours = 4;  // that a lane fetches at once, where the lanes lie far apart

// Whether packing this load is a transpose: the terms are neighbours, and the lanes are not.
bool transposes_along(Expr load, const Node& term, const Node& lane);

// Layouts. Axes are numbered as in the value.
void reorder_storage(LoopTree& tree, const NamedBuffer& named, const std::vector<int64_t>& axes);
void align_storage(LoopTree& tree, const NamedBuffer& named, int64_t axis, int64_t multiple);
void split_storage(LoopTree& tree, const NamedBuffer& named, int64_t axis,
                   int64_t width);  // into panels, outermost
void stream(LoopTree& tree, const NamedBuffer& named);

}  // namespace uir
