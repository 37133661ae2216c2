// How fast kernels run on a real GPU.
#pragma once

#include "runtime/cuda/device.h"
#include "runtime/cuda/gpu_kernel.h"
#include "system/timing.h"
#include "uirc/session.h"

namespace uir {

struct GpuTimings {
  std::vector<Timing> kernels;

  // The bytes of the params that the program uses, and a device-to-device copy that reads and writes as many.
  double bytes = 0;
  std::optional<Timing> copy;

  // All params to the GPU, and the stored ones back.
  double upload_ms = 0;
  double download_ms = 0;
};

// Gives the kernels turns on one set of buffers, with the copy among them if `with_copy`.
GpuTimings time_on_gpu(const std::vector<GpuKernel>& kernels, const Analysis& analysis,
                       std::vector<Tensor>& slots, const CallNumbers& numbers, double seconds,
                       bool with_copy);

}  // namespace uir
