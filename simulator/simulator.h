// Runs the text of a .cu on the CPU, checks every access and barrier, and counts its memory traffic.
#pragma once

#include "simulator/counts.h"
#include "uir/gpu.h"
#include "uir/tensor.h"

namespace uir::sim {

struct Options {
  std::vector<std::string> names = {};  // of the slots
  GpuArch arch = arch_named(kDefaultArch);
  uint64_t seed = 0;    // for the order of blocks and threads
  bool counts = false;  // whether to count traffic and name the kernels, which takes time
};

class Module;

// Calls the module's `kernel` with one host pointer for each slot. A fault that it commits, such as a race,
// is thrown as an Error whose cause is Limit.
std::vector<KernelCounts> simulate(Module& module, void* const* arguments, const std::vector<Span>& arrays,
                                   const Options& options);

}  // namespace uir::sim
