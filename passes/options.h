// What the passes are to make their loops for.
#pragma once

#include <set>

#include "passes/lower/lower.h"
#include "passes/target.h"
#include "uir/gpu.h"

namespace uir {

struct PassOptions {
  Target target = target_named("native");
  bool relaxed_math = false;
  ReduceStyle reduce = ReduceStyle::Strided;
  std::optional<GpuArch> gpu = {};    // if the code is for one
  std::set<std::string> frozen = {};  // params, by name; see stages/frozen.h
  bool marks_moved_stages = false;    // see schedule/markers.h
};

}  // namespace uir
