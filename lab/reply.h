// The answer to an HTTP request.
#pragma once

#include <string>
#include <vector>

#include "uir/diagnostic.h"

namespace uir::serve {

inline constexpr size_t kMostMemory = size_t{1} << 30;  // for one request
inline constexpr size_t kLargestReply = 64 << 20;

struct Reply {
  int status;
  std::string body;
  std::string type = "application/json";
};

// {"error": message, "diagnostics": [...]}
Reply failure(int status, const std::string& message, const std::vector<Diagnostic>& diagnostics = {});

Reply out_of_memory();

}  // namespace uir::serve
