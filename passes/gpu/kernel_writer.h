// The pieces from which the GPU's rewrites put new kernels together.
#pragma once

#include "passes/tree/walk.h"

namespace uir {

using Index = std::vector<Expr>;

class KernelWriter {
 public:
  // New loops belong to the stage and the line of `origin`.
  KernelWriter(Exprs& exprs, const Node& origin)
      : exprs(exprs), stage_(origin.loop.stage), line_(origin.line) {}

  Node loop(const std::string& name, Expr bound, LoopKind kind, const std::function<Block(Expr)>& body) const;
  Node loop(const std::string& name, const Formula& count, LoopKind kind,
            const std::function<Block(Expr)>& body) const {
    return loop(name, exprs.integer(count), kind, body);
  }
  Block over(const Extents& shape, LoopKind kind, const std::function<Block(const Index&)>& body) const;

  // It is written before it is read.
  Buffer* scratch(const std::string& name, DType dtype, const Extents& shape) const;

  // Adds a buffer of [warps, 32] to `out`, of which each thread works out its own element.
  Buffer* lane_values(Block& out, const std::string& name, DType dtype, int64_t warps,
                      const std::function<Expr(Expr warp, Expr lane)>& value) const;

  // Adds five rounds of shuffles, after which each lane has the fold of all its warp's values.
  Buffer* fold_lanes(Block& out, Buffer* values, Op op) const;

  Node store(Expr place, Expr value, Expr gate = nullptr) const;
  Node fold_into(Expr place, Op op, Expr term) const { return store(place, exprs.apply(op, {place, term})); }
  Expr identity(Op op, DType dtype) const;

  // How many steps of so many iterations cover the count, without overflow.
  Expr steps_for(Expr count, int64_t each) const;

  Exprs& exprs;

 private:
  StageId stage_;
  uint32_t line_;
};

}  // namespace uir
