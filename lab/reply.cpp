#include "lab/reply.h"

#include <fmt/core.h>

#include "formats/json.h"
#include "text/strings.h"

namespace uir::serve {

Reply failure(int status, const std::string& message, const std::vector<Diagnostic>& diagnostics) {
  return {status, json_text({{"error", message}, {"diagnostics", json_of(diagnostics)}})};
}

Reply out_of_memory() {
  return failure(422, fmt::format("not enough memory: the lab allows a request {}", bytes_text(kMostMemory)));
}

}  // namespace uir::serve
