// The state of lowering. Elements of values are in elements.cpp; loops and stages in lower.cpp; and views,
// with their loads and stores, in accesses.cpp.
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
  Buffer* declare(Id buffer);
  Id destination_of(Id value) const;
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
  Coordinates offsets(Id shrink);
  Expr stored_element(Buffer* buffer, const Extents& shape, const Coordinates& at);
  Expr with_interval(Id id, Expr loaded);
  std::vector<size_t> permutation(Id reduce) const;

  // accesses.cpp
  struct Spot {
    Expr word;
    Expr first_bit;
  };
  Spot place(Id view, Coordinates at);
  Expr first_bit(Id field, Coordinates& at);
  Expr field_element(Id id, Coordinates at);
  void declare_shadows(Id buffer);
  Expr shadow_of(const Fact& view, const Spot& spot);
  Expr field_value(const Fact& view, const Spot& spot);
  Expr loaded(Id load, const Coordinates& at);
  void lower_store(Id id);
  Node stored(Id store, const Coordinates& at);
  void lower_deactivate(Id id);

  const Analysis& analysis_;
  const StoragePlan plan_;
  const bool for_gradient_;
  LoopTree tree_;
  Exprs& exprs_;
  IdMap<Buffer*> buffers_;   // of params, allocs, shaped consts and stages
  IdMap<Buffer*> permuted_;  // the copy that a reduce reads
  IdMap<Expr> scalars_;
  Block* block_ = nullptr;                                       // where statements go
  std::map<std::tuple<Id, DType, int, Word>, Buffer*> shadows_;  // by buffer, and the field's type
  StageId stage_;
  std::vector<std::map<std::pair<Id, Coordinates>, Expr>> elements_;  // computed so far, in each open block
};

}  // namespace uir
