// Emitted C, compiled for this machine and loaded into this process.
#pragma once

#include <string>
#include <vector>

#include "uir/tensor.h"

namespace uir {

class CompiledKernel {
 public:
  // `source` defines `kernel` with one pointer for each of `slots`, and then `numbers` integers. Throws if
  // there is no compiler, or it fails.
  CompiledKernel(const std::string& source, size_t slots, size_t numbers = 0, double scratch_bytes = 0);

  void operator()(void* const* slots) const;
  void operator()(std::vector<Tensor>& slots) const { (*this)(data_of(slots).data()); }

  // 0 if it came from the cache.
  double compile_ms() const { return compile_ms_; }

  // False if the source has parallel loops and the compiler has no OpenMP.
  bool has_its_threads() const { return has_its_threads_; }

  // Null unless the source was emitted for a profile.
  const double* line_ms() const { return line_ms_; }

 private:
  int (*entry_)(void* const*) = nullptr;
  const double* line_ms_ = nullptr;
  double scratch_bytes_;
  bool has_leaves_;
  double compile_ms_ = 0;
  bool has_its_threads_ = true;
};

// The C compiler's flags on a machine, named as by `uname -m`, whose CPU has these features.
std::vector<std::string> kernel_flags(std::string_view machine, std::string_view features);

// The first line that the compiler prints of its version.
std::string compiler_version();

// The CPU's name, as it gives it.
std::string cpu_name();

}  // namespace uir
