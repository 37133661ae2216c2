#include "passes/tree/measure.h"

#include <numeric>

#include "passes/tree/linear.h"
#include "passes/tree/samples.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {}  // namespace

// The counters that some bound depends on are stepped through together, a column of values each; the other
// loops only multiply.
double iterations_of(const std::vector<const Node*>& loops) {
  constexpr size_t kMostPoints = 1 << 18;
  std::vector<Expr> bounds;
  for (const Node* loop : loops) {
    if (!loop->value->is_data) bounds.push_back(loop->value);
  }
  const std::optional<Samples> samples = sample(bounds, kMostPoints);
  std::vector<double> times(samples ? samples->count : 1, 1);
  for (const Node* loop : loops) {
    const Word* bound = samples && !loop->value->is_data ? samples->of(loop->value) : nullptr;
    const Word* counter = samples ? samples->of(loop->variable) : nullptr;
    for (size_t k = 0; k < times.size(); k++) {
      const int64_t count =
          bound ? std::max<int64_t>(static_cast<int64_t>(bound[k]), 0) : loop->most_iterations();
      times[k] *= counter ? (static_cast<int64_t>(counter[k]) < count ? 1 : 0) : static_cast<double>(count);
    }
  }
  return std::accumulate(times.begin(), times.end(), 0.0);
}

StageId stage_of(const std::vector<const Node*>& loops) {
  const auto named =
      std::find_if(loops.rbegin(), loops.rend(), [](const Node* loop) { return loop->is_stage(); });
  return named == loops.rend() ? StageId() : (*named)->loop.stage;
}

void for_each_execution(
    Nodes nodes, std::optional<StageId> stage,
    const std::function<void(const Node&, const std::vector<const Node*>&, double)>& visit) {
  std::vector<const Node*> loops;
  const std::function<void(Nodes)> walk = [&](Nodes block) {
    std::optional<double> times;
    for (const Node& node : block) {
      if (node.is_loop()) {
        loops.push_back(&node);
        walk(node.body);
        loops.pop_back();
      } else if (node.value && (!stage || stage == stage_of(loops))) {
        if (!times) times = iterations_of(loops);
        visit(node, loops, *times);
      }
    }
  };
  walk(nodes);
}

double operations_in(const Node& statement) { return operations_in(parts_of(expressions_of(statement))); }

double operations_in(const std::vector<Expr>& parts) {
  double count = 0;
  for (Expr part : parts) {
    if (!is_arithmetic(part->op) || (!part->is_data && !is_float(part->dtype))) continue;
    const auto is_step = [](const RecipeStep& step) { return !step.operands.empty(); };
    count +=
        has_recipe(part->op)
            ? static_cast<double>(std::ranges::count_if(math_function(part->op, part->dtype).usual, is_step))
            : 1;
  }
  return count;
}

double work_in(Nodes nodes) {
  double work = 0;
  for (const Node& node : nodes) {
    if (node.is_loop()) {
      work += static_cast<double>(node.most_iterations()) * work_in(node.body);
    } else if (node.value) {
      const auto is_load = [](Expr part) { return part->op == Op::Load && !part->operands.empty(); };
      work += operations_in(node) +
              static_cast<double>(std::ranges::count_if(parts_of(expressions_of(node)), is_load)) +
              (node.place && is_load(node.place) ? 1 : 0);
    }
  }
  return work;
}

std::optional<double> stride_along(Expr index, Expr counter) {
  if (index == counter) return 1;
  if (!mentions(index, counter)) return 0;
  const std::vector<Expr>& in = index->operands;
  if (const Linear sum = linear(index); !sum.terms.contains(index)) {
    double stride = 0;
    for (const auto& [term, scale] : sum.terms) {
      const std::optional<double> own = stride_along(term, counter);
      if (!own) return std::nullopt;
      stride += *own * static_cast<double>(scale);
    }
    return stride;
  }
  if (index->is_data) return std::nullopt;
  if (index->interval.hi - index->interval.lo < 16 && (index->op == Op::Mod || index->op == Op::Load))
    return 0;  // a short repeating pattern
  const bool by_constant = in.size() == 2 && in[1]->is_constant() && in[1]->number() > 0;
  const bool follows = index->op == Op::Min || index->op == Op::Max || index->op == Op::Abs ||
                       (index->op == Op::Mod && by_constant);
  const std::optional<double> inner =
      follows || (index->op == Op::Div && by_constant) ? stride_along(in[0], counter) : std::nullopt;
  return inner && index->op == Op::Div ? *inner / static_cast<double>(in[1]->number()) : inner;
}

std::optional<double> place_stride(Expr place, Expr counter) {
  double stride = 0;
  for (size_t axis = 0; axis < place->operands.size(); axis++) {
    const Expr index = place->operands[axis];
    // A remainder by the axis's own extent goes with a quotient on the axis before, which counts the step
    // already.
    const bool wraps_around = axis > 0 && index->op == Op::Mod &&
                              index->operands[1]->equals(place->buffer->shape[axis]) &&
                              mentions(place->operands[axis - 1], counter);
    const std::optional<double> own = wraps_around ? 0 : stride_along(index, counter);
    if (!own) return std::nullopt;
    stride = stride * static_cast<double>(place->buffer->shape[axis].typical()) + *own;
  }
  return stride;
}

}  // namespace uir
