// The state of lowering. Elements of values are in elements.cpp; loops, stores and stages in lower.cpp.
#pragma once

#include "passes/lower/index_maps.h"
#include "passes/lower/storage_plan.h"

namespace uir {

class Lowerer {
 public:
  Lowerer(const Analysis& analysis, const LowerOptions& options);

  LoopTree run();

 private:
  // lower.cpp
  void lower_block(std::span<const Id> statements);
  void lower_store(Id id);
  void keep_scalar(Id id);
  void keep_tensor(Id id);
  void keep_permuted(Id reduce);
  void lower_scan(Id id, Buffer* buffer);
  void lower_scatter(Id id, Buffer* buffer);
  Block collect(const std::function<void()>& emit);
  void stage(Id id, const std::string& name, Buffer* result, const std::function<void()>& emit);
  void nest(const Extents& shape, const std::function<LoopInfo(size_t)>& describe,
            const std::function<void(const Coordinates&)>& emit);
  LoopInfo axis_loop(const std::string& name, const Extents& shape, size_t axis) const;
  LoopInfo reduction_loop(Id fold, size_t axis) const;
  Buffer* allocate(Id value, const std::string& name, const Extents& shape, bool of_totals = false);
  Expr accumulator(Id fold);
  void fold_into(Expr place, Id fold, Expr term);

  // elements.cpp
  Expr element(Id id, const Coordinates& at);
  Expr broadcast_element(Id id, const Coordinates& at) {
    return element(id, broadcast_source(exprs_, at, analysis_.extents(id)));
  }
  Expr compute(Id id, const Coordinates& at);
  Expr concat_element(Id id, const Coordinates& at);
  Expr gather_element(Id id, const Coordinates& at);
  Expr reduce_element(Id id, const Coordinates& at);
  Expr place(Id view, Coordinates at);
  Coordinates offsets(Id shrink);
  Expr stored_element(Buffer* buffer, const Extents& shape, const Coordinates& at);
  Expr with_interval(Id id, Expr loaded);
  std::vector<size_t> permutation(Id reduce) const;

  const Analysis& analysis_;
  const StoragePlan plan_;
  LoopTree tree_;
  Exprs& exprs_;
  IdMap<Buffer*> buffers_;   // of params, allocs, shaped consts and stages
  IdMap<Buffer*> permuted_;  // the copy that a reduce reads
  IdMap<Expr> scalars_;
  Block* block_ = nullptr;  // where statements go
  StageId stage_;
  std::vector<std::map<std::pair<Id, Coordinates>, Expr>> elements_;  // computed so far, in each open block
};

}  // namespace uir
