// A tile's cost is found by writing the tile out and counting its distinct expressions, so whatever its
// outputs share, be it a row of a stencil or an operand of a product, counts once.
#include "passes/auto/cost_model.h"

#include <cmath>
#include <numeric>

#include "passes/finish/finish.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

constexpr double kLargestUnrolled = 1000;
constexpr double kLargestTile = 900;

// What some statements store, with their loops written out.
std::vector<Expr> values_in(Exprs& exprs, Nodes nodes) {
  Block flat(nodes.begin(), nodes.end());
  for_each_block(flat, [](Block& block) {
    for (Node& node : block) node.loop.kind = LoopKind::Unroll;
  });
  unroll_loops(exprs, flat);
  forward_stores(exprs, flat);
  std::vector<Expr> values;
  Rewriter expand(exprs);
  for (const Node& node : flat) {
    if (node.kind == Node::Kind::Let) expand.replace(node.variable, expand(node.value));
    if (node.is_store()) values.push_back(expand(node.value));
  }
  return values;
}

// The statements that run most often, with their short loops written out.
struct HotPart {
  std::vector<Expr> values;
  int accumulators = 0;  // that a long loop carries
  double times = 1;
};

void gather(Exprs& exprs, Nodes nodes, HotPart& hot) {
  const auto hottest = std::ranges::max_element(nodes, {}, [](const Node& node) {
    return node.is_loop() && !is_short(node) ? work_in(only(node)) : 0;
  });
  if (hottest != nodes.end() && hottest->is_loop() && !is_short(*hottest)) {
    const BufferUse use = buffer_use(hottest->body);
    hot.accumulators = std::max(hot.accumulators, static_cast<int>(use.stored.size() - use.allocated.size()));
    hot.times *= static_cast<double>(hottest->most_iterations());
    return gather(exprs, hottest->body, hot);
  }
  hot.values = values_in(exprs, nodes);
}

struct Count {
  double loads = 0;
  double operations = 0;

  // Loads and arithmetic overlap, but never perfectly.
  double cycles() const { return std::max(loads, operations / 1.5) + 0.25 * std::min(loads, operations); }
};

Count count_tile(Exprs& exprs, const HotPart& hot, const Node* row, const Node& column, Tile tile, int lanes,
                 int width, const Target& target) {
  // Far from the borders, where no clamp is left to keep equal expressions apart.
  const auto middle = [&](const Node& loop, int64_t offset) {
    return exprs.integer(loop.most_iterations() / 2 + offset);
  };
  std::vector<Expr> values;
  for (int y = 0; y < tile.rows; y++) {
    for (int64_t x = 0; x < tile.columns; x++) {
      Rewriter rewrite(exprs);
      if (row) rewrite.replace(row->variable, middle(*row, y - tile.rows / 2));
      rewrite.replace(column.variable, exprs.apply(Op::Add, column.variable, x * lanes));
      for (Expr value : hot.values) values.push_back(rewrite(value));
    }
  }
  const double stores = hot.accumulators > 0 ? 0 : static_cast<double>(values.size()) * width;
  Count count{stores, stores};
  for (Expr part : parts_of(values)) {
    if (part->op == Op::Load && !part->operands.empty())
      count.loads +=
          mentions(part, column.variable)
              ? (0.8 + (target.has_lanes ? access_cost(part, column, lanes / width) : 1) / 2) * width
              : 1;
    const bool is_worked_out =
        part->is_data ||
        (mentions(part, column.variable) && (is_float(part->dtype) || !stride_along(part, column.variable)));
    if (is_arithmetic(part->op) && is_worked_out && part->op != Op::Where)
      count.operations += width * (has_recipe(part->op)                         ? 20
                                   : part->op == Op::Min || part->op == Op::Max ? 3
                                                                                : 1);
  }
  return count;
}

}  // namespace

double cycles_a_byte(double size, const Target& target) {
  return 2 * size > static_cast<double>(target.l2_bytes) ? 1.0 / 8 : 0;
}

double cycles_a_jump(double size, const Target& target) {
  const double caches = size / static_cast<double>(target.l2_bytes);
  return caches > 8 ? 40 : caches > 1 ? 12 : 0;
}

double access_cost(Expr place, const Node& column, int lanes) {
  const std::optional<double> stride = place_stride(place, column.variable);
  const bool by_formula = std::ranges::none_of(place->operands, &ExprNode::is_data);  // so likely a permute
  return !stride                   ? (by_formula ? 0.75 : 3.0) * lanes
         : std::fabs(*stride) <= 1 ? 1
         : std::fabs(*stride) <= 4 ? 1.5 * std::fabs(*stride)
                                   : 2.0 * lanes;
}

int64_t rows_in_cache(Expr place, Expr counter) {
  constexpr int64_t kWay = 4096;
  const auto step = static_cast<int64_t>(place_stride(place, counter).value_or(1) * bytes_of(place->dtype));
  return step == 0 ? kWay : 8 * kWay / std::gcd(step, kWay);
}

bool is_short(const Node& loop) {
  const auto is_long = [](const Node& node) {
    return node.is_loop() &&
           (!node.is_static_loop() || node.most_iterations() > 11 || node.loop.kind == LoopKind::Parallel);
  };
  return !any_node(only(loop), is_long) && work_in(only(loop)) <= kLargestUnrolled;
}

double scalar_cost(Exprs& exprs, const Node& nest) {
  constexpr double kInteger = 0.35;  // a CPU has more units for those
  const auto is_of_floats = [](Expr part) { return is_float(part->dtype); };
  if (!nest.is_loop())
    return work_in(only(nest)) * (std::ranges::any_of(parts_in(only(nest)), is_of_floats) ? 1 : kInteger);
  double cost = 0;
  if (is_short(nest)) {
    const std::vector<Expr> values = values_in(exprs, only(nest));
    for (const Expr part : parts_of(values))
      cost += !part->is_data ? 0 : has_recipe(part->op) ? 20 : is_of_floats(part) ? 1 : kInteger;
    return cost + static_cast<double>(values.size());
  }
  for (const Node& node : nest.body) cost += scalar_cost(exprs, node);
  return cost * static_cast<double>(nest.most_iterations());
}

double vector_cost(const Node& loop, Nodes body, int lanes) {
  double cost = work_in(body);
  for (const Access& access : accesses_in(body)) {
    double times = 1;
    for (const Node* inner : access.loops) times *= static_cast<double>(inner->most_iterations());
    const std::optional<double> stride = place_stride(access.place, loop.variable);
    const bool gated =
        access.is_store && access.statement->gate && mentions(access.statement->gate, loop.variable);
    if (lanes == 1 || (!gated && (stride == 1.0 || stride == 0.0))) continue;
    cost += times * (!access.is_store && stride && std::fabs(*stride) <= 4
                         ? 1 + 1.5 * std::fabs(*stride)
                         : (!stride                   ? (access.is_store ? 8 : 2.5)
                            : std::fabs(*stride) < 16 ? 1.5
                            : access.is_store         ? 12
                                                      : 3) *
                               lanes);
  }
  for (Expr part : parts_in(body)) {  // these go lane by lane
    const bool divides = (part->op == Op::Div || part->op == Op::Mod) && is_integer(part->dtype) &&
                         !part->operands[1]->is_constant();
    if (lanes > 1 && divides && mentions(part, loop.variable)) cost += 2 * lanes;
  }
  return cost / lanes;
}

Tile choose_tile(Exprs& exprs, const Node* row, const Node& column, Nodes body, int lanes, double vectors,
                 const Target& target) {
  const int width = std::max(lanes / lanes_for(column, target), 1);  // registers in a vector
  HotPart hot;
  gather(exprs, body, hot);
  const Count single = count_tile(exprs, hot, row, column, {}, lanes, width, target);
  const auto cost_of = [&](const Count& count, int outputs) {
    constexpr double kLoopOverhead = 1;
    constexpr double kLatency = 12;  // of one step of a running sum, which only other sums can hide
    constexpr double kCode = 50;     // for an instruction's being compiled and fetched
    return std::max(count.cycles() + kLoopOverhead, hot.accumulators > 0 ? kLatency : 0) / outputs +
           kCode * (count.loads + count.operations) / (vectors * hot.times);
  };
  Tile best{1, 1, cost_of(single, 1)};
  for (const int rows : {1, 2, 3, 4, 6, 8}) {
    for (const int columns : {1, 2, 3, 4, 8}) {
      const int outputs = rows * columns;
      const int registers = width * (outputs * std::max(hot.accumulators, 1) + (rows > 1 ? columns : 0)) +
                            (hot.accumulators > 0 ? 2 : 6);
      if (outputs == 1 || registers > target.vector_registers ||
          (single.loads + single.operations) * outputs > kLargestTile)
        continue;
      if ((rows > 1 && (!row || row->most_iterations() < int64_t{2} * rows)) ||
          column.most_iterations() < int64_t{columns} * lanes)
        continue;
      if (columns == 3 && column.most_iterations() % (int64_t{3} * lanes) != 0) continue;
      const Count count = count_tile(exprs, hot, row, column, {rows, columns}, lanes, width, target);
      const Count one_row =
          rows > 1 ? count_tile(exprs, hot, row, column, {1, columns}, lanes, width, target) : count;
      if (rows > 1 && count.loads + count.operations >= rows * (one_row.loads + one_row.operations) - 0.5)
        continue;  // they share nothing
      const double cost = cost_of(count, outputs);
      if (cost < 0.95 * best.cost) best = {rows, columns, cost};  // more code must earn its keep
    }
  }
  best.cost *= hot.times;
  return best;
}

}  // namespace uir
