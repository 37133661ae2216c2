// What a simulated run asked of memory, for each kernel and buffer.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace uir::sim {

// A request is one load or store statement, run together by the threads of a warp.
struct Traffic {
  uint64_t bytes = 0;  // that threads asked for
  uint64_t requests = 0;
  uint64_t transactions = 0;  // in global memory: the 32-byte sectors that each request touches
  uint64_t fetched = 0;       // the same, but once a block for each sector, as if through a perfect L1 cache
  uint64_t conflicts =
      0;  // in shared memory: the extra passes that requests need, a bank giving one word in each
};

struct BufferCounts {
  std::string name;
  bool shared = false;
  Traffic loads;
  Traffic stores;
};

struct KernelCounts {
  std::string name;
  uint64_t launches = 0;
  uint64_t blocks = 0;
  uint64_t threads = 0;   // in a block
  uint64_t barriers = 0;  // that blocks passed
  std::map<size_t, BufferCounts> buffers = {};
};

inline constexpr uint64_t kSectorBytes = 32;

std::string counts_text(const std::vector<KernelCounts>& kernels);

}  // namespace uir::sim
