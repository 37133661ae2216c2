// What the passes need to know of the CPU that the code is for.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "uir/dtype.h"

namespace uir {

struct Target {
  std::string name;
  int vector_bytes;
  int vector_registers;
  int cores = 8;
  int64_t l1_bytes = 32 << 10;
  int64_t l2_bytes = 512 << 10;
  bool has_lanes = true;  // a GPU's thread has only registers, which it fills from anywhere at one price

  int lanes(int element_bytes) const { return std::max(vector_bytes / element_bytes, 2); }
};

// sse2, avx2, avx512 and neon, each on a typical machine.
const std::vector<Target>& known_targets();

// "native" is this machine, judged by its features and not its name. Throws for a name that is not known.
Target target_named(const std::string& name);

}  // namespace uir
