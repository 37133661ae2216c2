// The ways to run scalar loops other than the oracle: each emits source, compiles it and calls it.
#pragma once

#include "uirc/gpu.h"

namespace uir {

struct BackendFlags {
  std::string source;  // a file to compile in place of the emitted text
  uint64_t seed = 0;
  bool counts = false;
  GpuTarget gpu = {};  // for a real one
};

struct Backend {
  std::string name;
  bool gpu;  // whether its loops are scheduled for a GPU

  // Leaves the results in the slots, and gives the text of its counts if it has any and they are asked for.
  std::string (*run)(const ScalarLoops& loops, const BackendFlags& flags, std::vector<Tensor>& slots);
};

const std::vector<Backend>& compiled_backends();
const Backend& backend_named(const std::string& name);

}  // namespace uir
