// All that is decided about a program before any CUDA is printed.
#pragma once

#include "emit_cuda/plan/barriers.h"
#include "emit_cuda/plan/matrix.h"
#include "emit_cuda/plan/wide.h"

namespace uir::cuda {

struct PlannedKernel {
  const Kernel& kernel;
  Layout layout;
  Barriers barriers;
  WideAccesses wide;
  MatrixLoops matrices;
};

struct Plan {
  // Throws if a kernel is past a limit of the GPU.
  Plan(const Analysis& analysis, const CudaOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Indices indices;
  const HostPlan host;
  std::vector<PlannedKernel> kernels;
  std::vector<std::string> notes;

  // All scratch is one allocation. The kernels' own comes first, and serves each in its turn. The host's
  // allocs and the cells follow, at these offsets.
  std::map<Id, Formula> scratch_offsets;
  Formula scratch_bytes = 0;
};

}  // namespace uir::cuda
