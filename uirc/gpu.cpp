#include "uirc/gpu.h"

#include "tuner/limits.h"
#include "uir/error.h"

namespace uir {
namespace {

// The second of two copies, since the first also sets up the driver's staging buffers.
double transfer_ms(const GpuKernel& kernel, void* to, const void* from, size_t bytes,
                   CudaBridge::Direction direction) {
  const GpuTimer timer = kernel.copy_timer(to, from, bytes, direction);
  timer();
  return timer();
}

}  // namespace

GpuTimings time_on_gpu(const std::vector<GpuKernel>& kernels, const Analysis& analysis,
                       std::vector<Tensor>& slots, const CallNumbers& numbers, double seconds,
                       bool with_copy) {
  const GpuKernel& first = kernels.front();
  GpuTimings timings;
  std::vector<DeviceMemory> buffers;
  for (const Tensor& slot : slots) {
    buffers.push_back(first.allocate(slot.bytes()));
    timings.upload_ms +=
        transfer_ms(first, buffers.back().get(), slot.data(), slot.bytes(), CudaBridge::ToDevice);
  }

  std::vector<GpuTimer> timers(kernels.size());
  for (size_t k = 0; k < kernels.size(); k++) timers[k] = kernels[k].launch_timer(buffers, numbers);
  DeviceMemory from;
  DeviceMemory to;
  if (with_copy) {
    const Traffic traffic = param_traffic(analysis);
    const auto half = static_cast<size_t>(traffic.read + traffic.written + 1) / 2;
    from = first.allocate(half);
    to = first.allocate(half);
    timers.push_back(first.copy_timer(to.get(), from.get(), half, CudaBridge::OnDevice));
    timings.bytes = static_cast<double>(traffic.read + traffic.written);
  }
  timings.kernels = sample_in_turns(timers, seconds);
  if (with_copy) {
    timings.copy = timings.kernels.back();
    timings.kernels.pop_back();
  }

  const std::vector<bool> stored = analysis.stored_slots();
  for (size_t k = 0; k < slots.size(); k++) {
    if (stored[k])
      timings.download_ms +=
          transfer_ms(first, slots[k].data(), buffers[k].get(), slots[k].bytes(), CudaBridge::ToHost);
  }
  return timings;
}

}  // namespace uir
