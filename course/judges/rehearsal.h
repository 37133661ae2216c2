// The verifier and the passes have no clock, and a submission can make either of them take very long. So
// risky work is first rehearsed in a copy of this process that has limits, and is only done if that copy
// ends.
#pragma once

#include <functional>
#include <string>

namespace uir {

struct RehearsalLimits {
  int seconds = 10;  // of CPU time, so that a busy machine changes no mark
  size_t memory_bytes = size_t{512} << 20;
};

// What the work ran out of, such as "10 seconds", or nothing. Work that throws has ended, since it will
// throw again. Work that crashes is a fault.
std::string rehearse(const std::function<void()>& work, RehearsalLimits limits = {});

}  // namespace uir
