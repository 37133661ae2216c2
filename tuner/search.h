// Searches for a faster schedule by trying them.
#pragma once

#include <functional>

#include "backends/backends.h"
#include "system/timing.h"
#include "uir/tensor.h"

namespace uir {

struct SearchOptions {
  PassOptions passes;
  double seconds;
  uint64_t seed;
  std::string nvcc_arch = {};  // of the GPU, if the passes are for one
};

struct SearchResult {
  Schedule schedule;
  double ms;
  double baseline_ms;
  bool retested = false;
};

struct SearchHooks {
  std::function<void(const std::string&)> report;
  std::function<void(const SearchResult&)> improved;
  std::function<std::vector<Timing>(const std::vector<GpuKernel>&, std::vector<Tensor>& slots,
                                    double seconds)>
      time_on_gpu;

  // Each schedule's median time in a fresh run, in which they take turns for `seconds` apiece.
  std::function<std::vector<double>(const std::vector<Schedule>&, double seconds)> retest;
};

// Every candidate must give the oracle's bits on `inputs` before it is timed. The baseline wins unless a
// finalist beats it in each of several fresh runs. It aims to end within its seconds, but never breaks off a
// step.
SearchResult search(const Analysis& analysis, const std::vector<Tensor>& inputs, const Schedule& baseline,
                    const SearchOptions& options, const SearchHooks& hooks);

}  // namespace uir
