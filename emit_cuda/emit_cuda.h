// Verified scalar loops to one self-contained CUDA file.
#pragma once

#include "emit_c/emit_c.h"
#include "uir/gpu.h"

namespace uir {

struct CudaOptions {
  EmitOptions emit = {};
  GpuArch arch = arch_named(kDefaultArch);
  bool relaxed_math = false;  // products of halves may go to tensor cores, which round in their own way
};

// What the file says of one kernel.
struct KernelTraits {
  std::string name;
  int64_t grid = 1;
  int64_t block = 1;
  int64_t elements_per_thread = 1;
  int64_t shared_bytes = 0;
};

struct CudaSource {
  std::string text;
  std::vector<KernelTraits> kernels = {};
  std::vector<std::string> notes = {};  // for the user, such as that a buffer did not fit in shared memory
};

CudaSource emit_cuda(const Analysis& analysis, const CudaOptions& options = {});

}  // namespace uir
