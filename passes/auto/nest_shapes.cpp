#include "passes/auto/nest_shapes.h"

#include <cmath>

#include "passes/auto/cost_model.h"
#include "passes/tree/measure.h"

namespace uir {

Loops band_from(const Node& first) {
  Loops band = {&first};
  ExprSet counters = {first.variable};
  while (band.back()->body.size() == 1) {
    const Node& inner = band.back()->body[0];
    if (!inner.is_loop() || inner.is_stage() || inner.value->is_data || mentions_any(inner.value, counters) || (is_short(inner) && inner.loop.reduces)) break;
    band.push_back(&inner);
    counters.insert(inner.variable);
  }
  return band;
}

std::vector<std::string> long_loops_in(Nodes body) {
  std::vector<std::string> labels;
  for_each_node(body, [&](const Node& node) {
    if (node.is_loop() && !is_short(node) && std::ranges::count(labels, node.loop.label) == 0) labels.push_back(node.loop.label);
  });
  return labels;
}

bool can_jam(const Node& loop, Nodes body) {
  const auto is_obstacle = [&](const Node& node) {
    return node.kind == Node::Kind::Let || node.is_stage() || (node.is_loop() && (node.value->is_data || mentions(node.value, loop.variable)));
  };
  return loop.is_static_loop() && (long_loops_in(body).empty() || !any_node(body, is_obstacle));
}

bool strides_down(const Node& column, Nodes body) {
  return std::ranges::any_of(accesses_in(body), [&](const Access& access) {
    if (access.loops.empty() || access.is_store || is_short(*access.loops.back())) return false;
    const double step = std::fabs(place_stride(access.place, access.loops.back()->variable).value_or(0)) * bytes_of(access.place->dtype);
    return place_stride(access.place, column.variable) == 1.0 && step >= 1024;
  });
}

const Buffer* panel_for(const Node& row, const Node& column, Nodes body, const Target& target) {
  const std::vector<Access> accesses = accesses_in(body);
  const BufferUse use = buffer_use(body);
  for (const Access& access : accesses) {
    Buffer* buffer = access.place->buffer;
    const bool alone = std::ranges::count(accesses, buffer, [](const Access& other) { return other.place->buffer; }) == 1;
    if (access.loops.empty() || !alone || use.stored.contains(buffer) || buffer->shape.size() < 2 || mentions(access.place, row.variable)) continue;
    const Node& sum = *access.loops.back();
    const std::span<const Expr> matrix = std::span(access.place->operands).last(2);
    if (std::ranges::count(matrix, column.variable) != 1 || std::ranges::count(matrix, sum.variable) != 1 || row.most_iterations() < 32) continue;
    const bool transposed = matrix[0] == column.variable;
    if (transposed || sum.most_iterations() * buffer->shape.back() * bytes_of(buffer->dtype) > target.l1_bytes) return buffer;
  }
  return nullptr;
}

}  // namespace uir
