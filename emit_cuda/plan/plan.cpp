#include "emit_cuda/plan/plan.h"

namespace uir::cuda {

Plan::Plan(const Analysis& analysis, const CudaOptions& options)
    : indices(analysis), host(plan_kernels(analysis)) {
  for (const Kernel& kernel : host.kernels) {
    Layout layout = lay_out(analysis, indices, kernel, options, notes);
    Barriers barriers = place_barriers(analysis, indices, layout);
    scratch_bytes = greater(scratch_bytes, layout.grid_by_size() * layout.scratch_bytes());
    WideAccesses wide = merge_accesses(analysis, indices, layout, kernel);
    MatrixLoops matrices = find_matrix_loops(analysis, indices, layout, options);
    kernels.push_back({kernel, std::move(layout), std::move(barriers), std::move(wide), std::move(matrices)});
  }
  constexpr int64_t kAllocAlignment = 256;
  const auto carve = [&](Id id, const Formula& bytes, int64_t alignment) {
    scratch_offsets[id] = rounded_up_quotient(scratch_bytes, alignment) * alignment;
    scratch_bytes = scratch_offsets[id] + bytes;
  };
  for (Id alloc : host.allocs) carve(alloc, bytes_in(analysis, alloc), kAllocAlignment);
  for (Id value : host.cells) carve(value, sizeof(Word), sizeof(Word));
}

}  // namespace uir::cuda
