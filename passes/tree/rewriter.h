// Copies part of a tree with some expressions replaced.
//
// The copy has counters, lets and allocs of its own, and is simplified under the new intervals: a loop that
// can no longer run, and a store whose gate is now shut, are left out.
#pragma once

#include <unordered_map>

#include "passes/tree/walk.h"

namespace uir {

class Rewriter {
 public:
  explicit Rewriter(Exprs& exprs) : exprs_(exprs) {}

  Rewriter& replace(Expr from, Expr to) {
    done_[from] = to;
    return *this;
  }

  // Every element of `buffer`, loaded or stored, becomes what `place` makes of its rewritten indices.
  Rewriter& redirect(Buffer* buffer, std::function<Expr(std::vector<Expr>)> place) {
    redirected_[buffer] = std::move(place);
    return *this;
  }

  Rewriter& redirect(Buffer* from, Buffer* to);

  // Each loop that runs exactly once is replaced by its body, unless it is a block or a thread loop.
  Rewriter& dissolve_single_iterations() {
    dissolve_ = true;
    return *this;
  }

  Expr operator()(Expr expr);
  Block operator()(Nodes nodes);

  // Rewrites the expressions where they stand, with no copy. No bound or let may get a wider interval by it.
  void edit(Block& block);
  void edit(Node& node);  // but not its body

 private:
  void copy_loop(const Node& node, Block& out);

  Exprs& exprs_;
  std::unordered_map<Expr, Expr> done_;
  std::unordered_map<Buffer*, std::function<Expr(std::vector<Expr>)>> redirected_;
  bool dissolve_ = false;
};

// A loop's body, with `value` for its counter.
inline Block body_at(Exprs& exprs, const Node& loop, Expr value) {
  return Rewriter(exprs).replace(loop.variable, value)(loop.body);
}

}  // namespace uir
