#include "emit_c/scratch.h"

namespace uir {

ScratchPlan plan_scratch(const Analysis& analysis) {
  constexpr int64_t kLargestOnStack = 4096;
  constexpr int64_t kStackBudget = int64_t{64} << 10;

  // What a loop took is free again after its end.
  struct Taken {
    bool threaded = false;
    Formula block = 0;
    int64_t stack = 0;
  };
  std::vector<Taken> scopes(1);
  ScratchPlan plan;
  for (Id id : analysis.placement.order) {
    Taken& taken = scopes.back();
    if (analysis[id].op == Op::Range) {
      const bool threads = !taken.threaded && analysis[id].kind() == LoopKind::Parallel;
      if (threads) plan.threaded_loops.insert(id);
      scopes.push_back(threads ? Taken{true, 0, taken.stack} : Taken(taken));
    } else if (analysis[id].op == Op::End) {
      scopes.pop_back();
    } else if (analysis[id].op == Op::Alloc && !analysis[id].is_sparse()) {
      const int64_t bytes = element_count(analysis.shape(id)) * bytes_of(analysis.dtype(id));
      if (analysis.is_scalar(id) || (bytes <= kLargestOnStack && taken.stack + bytes <= kStackBudget)) {
        taken.stack += bytes;
        continue;
      }
      plan.spots[id] = {taken.threaded, taken.block};
      taken.block =
          taken.block +
          rounded_up_quotient(analysis.extents(id).product() * bytes_of(analysis.dtype(id)), 64) * 64;
      Formula& total = taken.threaded ? plan.thread_bytes : plan.shared_bytes;
      total = greater(total, taken.block);
    }
  }
  return plan;
}

}  // namespace uir
