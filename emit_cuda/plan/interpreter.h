// Runs a plan with no compiler, and tells what each thread of the printed kernels would do.
//
// The program is free of races, so its statements can simply run in order, on one copy of each value and
// buffer. The plan then says which threads each statement is charged to, and at what address. A loop
// for tensor cores is counted as it is written.
#pragma once

#include "emit_cuda/plan/plan.h"
#include "uir/tensor.h"

namespace uir::cuda {

// A load or store that leaves a thread's own registers and arrays.
struct MemoryAccess {
  Id statement;
  bool shared;
  int64_t offset;  // in bytes, from the start of the param, of all scratch or of the block's shared memory
  int64_t bytes;
  bool store;
};

class PlanWatcher {
 public:
  virtual ~PlanWatcher() = default;

  virtual void launch(const Layout& layout) = 0;
  virtual void access(int64_t thread, const MemoryAccess& access) = 0;
  virtual void arithmetic(int64_t thread) = 0;
  virtual void barrier() = 0;
  virtual void end_block() = 0;
};

// A step is one statement on one thread. Throws if there are more than `max_steps`.
void interpret_plan(const Analysis& analysis, const Plan& plan, std::vector<Tensor>& slots,
                    PlanWatcher& watcher, uint64_t max_steps);

}  // namespace uir::cuda
