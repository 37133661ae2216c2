// Chooses the loop directives for one loop nest.
#pragma once

#include <map>

#include "passes/auto/auto_schedule.h"
#include "passes/auto/cost_model.h"

namespace uir {

struct NestPlan {
  std::vector<Directive> directives;

  // Loops at which a producer can be placed; empty if there are none.
  std::string strip;  // a thread's share
  std::string rows;   // steps through the strip

  bool fills_lines = false;       // each store is a whole cache line, so it may be streamed
  Expr product_column = nullptr;  // the counter along which the lanes lie, if the nest is a product
  double cost = 0;                // in cycles, roughly
  std::string reason;             // for the plan of its main band
};

enum class Role : uint8_t {
  Alone,     // runs by itself, on all cores
  Consumer,  // the same, in strips, since producers will be placed in it
  Producer,  // runs inside another nest, a row at a time
  InBatch,   // runs inside another nest, on rows enough for a tile
};

// The loops whose bounds are others at other sizes, with their most iterations.
using FreeLoops = std::map<std::string, int64_t>;

struct PlanningContext {
  Exprs& exprs;
  Conflicts& conflicts;
  const PassOptions& options;
  const Knobs& knobs;
  const FreeLoops& free_loops;
};

// `nest` is a stage, or an outermost loop of the program's own.
NestPlan plan_nest(const PlanningContext& context, const Node& nest, Role role);

}  // namespace uir
