// Emitted CUDA, compiled by nvcc and loaded into this process, and the means to time it on the GPU.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/call.h"
#include "runtime/cuda/bridge.h"
#include "uir/tensor.h"

namespace uir {

// Memory on the GPU, which is freed with its last owner. All kernels share one context, so any may use it.
using DeviceMemory = std::shared_ptr<void>;

// Does some work on the GPU, and gives the milliseconds that it took there.
using GpuTimer = std::function<double()>;

class GpuKernel {
 public:
  // `source` is emitted CUDA for a function named `kernel`, and `arch` goes to nvcc. Throws if there is no
  // nvcc, or it fails.
  GpuKernel(const std::string& source, const Analysis& program, const std::string& arch);

  // Copies the slots in, runs, and copies the results out.
  void operator()(void* const* host_slots) const;

  // Puts the work on a stream.
  void launch(void* const* device_slots, void* stream = nullptr) const;

  // 0 if it came from the cache.
  double compile_ms() const { return compile_ms_; }

  DeviceMemory allocate(size_t bytes) const;

  // A timer refers to its arguments, which must outlive it.
  GpuTimer launch_timer(const std::vector<DeviceMemory>& slots, const CallNumbers& numbers) const;
  GpuTimer copy_timer(void* to, const void* from, size_t bytes, CudaBridge::Direction direction) const;

 private:
  CudaBridge bridge_{};
  double compile_ms_ = 0;
};

}  // namespace uir
