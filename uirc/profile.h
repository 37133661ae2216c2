// Where a program's time goes: what `uirc bench --profile` measures and prints.
#pragma once

#include "backends/backends.h"
#include "formats/json.h"

namespace uir {

// The outermost loops that come from one line, with all that is computed inside them.
struct StageTime {
  uint32_t line;
  std::string name;
  double ms;  // the mean over the calls
};

// The slowest first. `loops` is `source` as it was compiled.
std::vector<StageTime> profile_of(const Analysis& source, const Analysis& loops, std::vector<Tensor>& slots,
                                  const CallNumbers& numbers, double seconds);

std::string profile_text(const std::vector<StageTime>& stages);
Json profile_json(const std::vector<StageTime>& stages);

}  // namespace uir
