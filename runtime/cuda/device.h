// The machine's GPU and CUDA compiler. Both are looked for when they are wanted, so building uirc needs
// neither.
#pragma once

#include <string>

#include "uir/gpu.h"

namespace uir {

struct GpuDevice {
  std::string name;
  std::string arch;      // as nvcc's -arch takes it; perhaps not one of known_archs()
  int64_t shared_bytes;  // the most that one block can have
  int64_t cache_bytes;   // of its L2 cache

  // The architecture to plan for: its own, or else the roomiest known one whose limits it meets.
  GpuArch limits() const;
};

// The first GPU that the driver shows. Throws, and points to the simulator, if there is none.
GpuDevice find_gpu();

struct GpuTarget {
  GpuDevice device;
  std::string arch;  // for nvcc

  // Finds the GPU, and sets the architecture to plan for, unless one is named already whose shared memory
  // the GPU has.
  static GpuTarget find(std::string& planned_arch);
};

// $NVCC, or else nvcc on the PATH, under $CUDA_HOME or under /usr/local/cuda. Throws if there is none.
std::string find_nvcc();

}  // namespace uir
