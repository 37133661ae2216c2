// Loops that a warp can run on a tensor core. The threads are the last two loops of a nest, and each adds up
// products for two rows and two columns of bytes or halves in shared memory:
//
//   thread group < 8: thread quad < 4: for k < 32:      or 16, for halves
//     s[i, j] += a[row(group, i), k] * b[column(quad, j), k]      for each i < 2 and j < 2, written out
#pragma once

#include <array>

#include "emit_cuda/plan/layout.h"

namespace uir::cuda {

// One instruction.
struct MatrixProduct {
  std::array<Id, 4> sums;  // the stores, row by row
  std::array<Id, 2> rows;  // loads
  Id column;               // the load of the first
  int64_t to_next_column;  // in elements
  int64_t to_next_quad;
};

using MatrixLoops = std::map<Id, std::vector<MatrixProduct>>;

MatrixLoops find_matrix_loops(const Analysis& analysis, const Indices& indices, const Layout& layout,
                              const CudaOptions& options);

}  // namespace uir::cuda
