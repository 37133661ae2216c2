#include "tests/fuzz/targets.h"

#include <map>

namespace uir::fuzz {

Target target_named(std::string_view name) {
  const std::map<std::string_view, Target> targets = {
      {"program", program}, {"schedule", schedule}, {"literal", literal}, {"table", table},
      {"npy", npy},         {"pnm", pnm},           {"framing", framing}};
  if (!targets.contains(name)) throw std::invalid_argument("there is no fuzz target " + std::string(name));
  return targets.at(name);
}

}  // namespace uir::fuzz
