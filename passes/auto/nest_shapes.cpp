#include "passes/auto/nest_shapes.h"

#include <cmath>

#include "passes/auto/cost_model.h"
#include "passes/finish/finish.h"
#include "passes/tree/measure.h"
#include "uir/math/recipe.h"

namespace uir {

Loops band_from(const Node& first, bool with_loaded_bounds) {
  Loops band = {&first};
  ExprSet counters = {first.variable};
  while (band.back()->body.size() == 1) {
    const Node& inner = band.back()->body[0];
    if (!inner.is_loop() || inner.is_stage() ||
        (inner.value->is_data && !(with_loaded_bounds && inner.is_fixed_loop())) ||
        mentions_any(inner.value, counters) || (is_short(inner) && inner.loop.reduces))
      break;
    band.push_back(&inner);
    counters.insert(inner.variable);
  }
  return band;
}

const Node* sole_loop(const Node& node) {
  return node.body.size() == 1 && node.body[0].is_loop() ? node.body.data() : nullptr;
}

Loops band_of(const Nest& nest) {
  const Node* first = nest.node->is_stage() ? sole_loop(*nest.node) : nullptr;
  return first ? band_from(*first) : Loops();
}

std::vector<std::string> long_loops_in(Nodes body) {
  std::vector<std::string> labels;
  for_each_node(body, [&](const Node& node) {
    if (node.is_loop() && !is_short(node) && std::ranges::count(labels, node.name()) == 0)
      labels.push_back(node.name());
  });
  return labels;
}

bool can_jam(const Node& loop, Nodes body) {
  const auto is_obstacle = [&](const Node& node) {
    return node.kind == Node::Kind::Let || node.is_stage() ||
           (node.is_loop() && (node.value->is_data || mentions(node.value, loop.variable)));
  };
  return loop.is_static_loop() && (long_loops_in(body).empty() || !any_node(body, is_obstacle));
}

bool strides_down(const Node& column, Nodes body) {
  return std::ranges::any_of(accesses_in(body), [&](const Access& access) {
    if (access.loops.empty() || access.is_store || is_short(*access.loops.back())) return false;
    const double step = std::fabs(place_stride(access.place, access.loops.back()->variable).value_or(0)) *
                        bytes_of(access.place->dtype);
    return place_stride(access.place, column.variable) == 1.0 && step >= 1024;
  });
}

bool walks_rows(const Node& column, Nodes body) {
  return std::ranges::any_of(accesses_in(body), [&](const Access& access) {
    const bool in_long_loop = !access.loops.empty() && !is_short(*access.loops.back());
    return in_long_loop && std::fabs(place_stride(access.place, column.variable).value_or(0)) >= 16;
  });
}

bool reads_in_order(const Node& fold, double longest_step) {
  const std::vector<Access> accesses = accesses_in(fold.body);
  const auto stride = [&](const Access& access) {
    return place_stride(access.place, fold.variable).value_or(-1);
  };
  const auto advances = [&](const Access& access) {
    return stride(access) >= 1 && stride(access) <= longest_step;
  };
  return std::ranges::any_of(accesses, advances) && std::ranges::all_of(accesses, [&](const Access& access) {
           return access.is_store ? access.place->operands.empty() : advances(access) || stride(access) == 0;
         });
}

bool shares_a_stream(const Node& loop, const Node& fold) {
  return std::ranges::any_of(accesses_in(fold.body), [&](const Access& access) {
    return !access.is_store && place_stride(access.place, fold.variable) == 1.0 &&
           !mentions(access.place, loop.variable);
  });
}

std::optional<bool> transposes(const Loops& band) {
  if (band.size() < 2 || !long_loops_in(band.back()->body).empty()) return std::nullopt;
  const Node& inner = *band.back();
  const Node& outer = **(band.rbegin() + 1);
  if (!inner.is_static_loop() || !outer.is_static_loop() ||
      std::min(inner.most_iterations(), outer.most_iterations()) < 32)
    return std::nullopt;
  const std::vector<Access> accesses = accesses_in(inner.body);
  const auto runs_along = [&](bool is_store, const Node& along, const Node& across) {
    return std::ranges::any_of(accesses, [&](const Access& access) {
      return access.is_store == is_store && place_stride(access.place, along.variable) == 1.0 &&
             std::fabs(place_stride(access.place, across.variable).value_or(0)) >= 32;
    });
  };
  if (runs_along(true, inner, outer) && runs_along(false, outer, inner)) return true;
  return runs_along(true, outer, inner) && runs_along(false, inner, outer) ? std::optional(false)
                                                                           : std::nullopt;
}

bool gathers_along(const Node& column, Nodes body) {
  return std::ranges::any_of(parts_in(body), [&](Expr part) {
    return part->op == Op::Load && !place_stride(part, column.variable);
  });
}

int registers_a_vector(const Node& column, Nodes body, const Target& target) {
  const std::vector<Expr> parts = parts_in(body);
  const bool gathers = gathers_along(column, body);
  const bool long_chains = std::ranges::any_of(parts, [](Expr part) { return has_recipe(part->op); });
  const bool has_sums = !long_loops_in(body).empty();
  int registers = gathers || (has_sums && !long_chains) ? 1
                  : long_chains                         ? 2
                                                        : std::min(2, 64 / target.vector_bytes);
  while (registers > 1 && column.most_iterations() < int64_t{4} * registers * lanes_for(column, target))
    registers /= 2;
  return registers;
}

}  // namespace uir
