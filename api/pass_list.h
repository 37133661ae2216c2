// The library's passes by name, for `uirc lower`.
#pragma once

#include "uir/v1/passes.h"

namespace uir::v1::detail {

struct NamedPass {
  std::string name;
  Pass run;
  std::string summary;
};

// In the order in which the standard pipeline would run them.
const std::vector<NamedPass>& named_passes();

}  // namespace uir::v1::detail
