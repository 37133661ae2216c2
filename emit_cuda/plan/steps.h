// The running order as a tree, and the perfect nests of loops in it.
#pragma once

#include <vector>

#include "verifier/analysis.h"

namespace uir::cuda {

// A statement that prints something, or a loop that can run.
struct Step {
  Id id = Id::None;
  bool is_loop = false;
  bool has_blocks = false;   // it is a block loop, or holds one, or holds what only the host can do
  bool has_threads = false;  // likewise
  std::vector<Step> body = {};
};

using Steps = std::vector<Step>;

Steps steps_of(const Analysis& analysis);

// Calls `visit` with the Id of a step, and of all the steps in it.
template <class Visit>
void for_each_id(const Step& step, const Visit& visit) {
  visit(step.id);
  for (const Step& inner : step.body) for_each_id(inner, visit);
}

inline bool is_access(Op op) { return op == Op::Load || op == Op::Store; }

inline bool needs_host(const Statement& statement) {
  return statement.op == Op::Leaves || statement.is_sparse();
}

// The values that a step's own line reads: operands, offsets, a bound, a table, a leaf.
std::vector<Id> inputs_of(const Analysis& analysis, Id id);

// The most iterations that a loop can have, and whether it always has that many.
int64_t extent_of(const Analysis& analysis, Id loop);
bool has_fixed_bound(const Analysis& analysis, Id loop);

// Loops whose iterations are numbered as one, in row-major order. Each but the last ends with the next, and
// has before that only statements that any iteration can repeat for itself.
struct Nest {
  std::vector<const Step*> loops = {};
  std::vector<int64_t> extents = {};
  int64_t count = 1;
  Extents by_size = {};  // the extents at the free sizes, of which `extents` are the most

  // How far apart in that numbering two iterations of loop k are.
  int64_t stride(size_t k) const;
};

// The nest of loops of one kind that starts at `outer`, with at most `most` iterations.
Nest nest_at(const Analysis& analysis, const Step& outer, int64_t most);

// Whether the bound is known only at run time, and neither its interval nor the sizes say enough to size a
// grid by.
bool is_open_ended(const Analysis& analysis, Id loop);

}  // namespace uir::cuda
