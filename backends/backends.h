// The ways to run a program, in one table. All but the oracle take scalar loops, and emit, compile and load
// them.
#pragma once

#include "emit_cuda/emit_cuda.h"
#include "passes/pipeline.h"
#include "runtime/call.h"
#include "runtime/cuda/device.h"
#include "runtime/cuda/gpu_kernel.h"
#include "simulator/counts.h"

namespace uir {

struct BackendOptions {
  std::optional<GpuArch> arch = {};  // that the loops were made for
  bool relaxed_math = false;         // see CudaOptions
  Remark remark = {};
  std::string nvcc_arch = {};              // of the real GPU
  std::optional<std::string> source = {};  // for C or the simulator to compile, in place of the emitted text

  // If `source` is C for the second of two parts (see compile_in_two): the first part, which the first call
  // runs, and the size of each array that it fills.
  std::string source_for_once = {};
  std::vector<int64_t> panel_bytes = {};

  // For the simulator.
  uint64_t seed = 0;
  std::function<void(const std::vector<sim::KernelCounts>&)> take_counts = {};
};

// A program that is ready. Copies share it, and several threads may run it at once.
struct Runnable {
  std::function<void(void* const* arguments)> run;  // on the host's memory; runtime/call.h has their form
  double compile_ms = 0;                            // 0 if it came from the cache
  std::optional<GpuKernel> on_gpu = {};  // which also takes device pointers, and can be timed there
  const double* line_ms = nullptr;       // of all runs so far, if the source was emitted for a profile

  void operator()(std::vector<Tensor>& slots, const CallNumbers& numbers = {}) const;

  // For timing. It keeps its own handles for the sparse slots, so their tensors stay as they are.
  std::function<void()> bound_to(std::vector<Tensor>& slots, const CallNumbers& numbers = {}) const;
};

struct Backend {
  std::string_view name;
  bool for_gpu;  // whether its loops are scheduled for a GPU
  Runnable (*prepare)(const Analysis& program, const BackendOptions& options);
};

std::span<const Backend> all_backends();
const Backend& backend_named(std::string_view name);

// The file that the back ends compile: CUDA if the options have an architecture, and else C.
std::string emitted_text(const Analysis& loops, const BackendOptions& options, const EmitOptions& form = {});

}  // namespace uir
