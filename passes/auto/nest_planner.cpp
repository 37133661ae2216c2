// A band is a run of perfectly nested loops. Each band gets the kind of plan that suits its strides: a
// fold's, a transpose's, or a register tile along the loop that makes the cheapest vector. If none suits, it
// is only shared among threads, and the bands inside it are looked at.
//
// Each output keeps its own order of operations; only independent outputs are put side by side.
#include "passes/auto/nest_planner.h"

#include <cmath>

#include "passes/auto/fold_plans.h"
#include "passes/auto/product_plans.h"
#include "passes/auto/tile_plans.h"
#include "passes/finish/finish.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kLargestOnce = 64;

class NestPlanner {
 public:
  explicit NestPlanner(NestWriter& writer) : writer_(writer) {}

  void visit(Nodes nodes, bool threads) {
    for (const Node& node : nodes) {
      if (!node.is_loop()) continue;
      if (node.is_stage()) {
        // A scatter's initialization and its update share their loops' names.
        const bool two_parts =
            any_node(node.body, [](const Node& inner) { return inner.loop.part == Part::Init; });
        for (const Node& inner : node.body) {
          writer_.part = two_parts ? std::optional(inner.loop.part) : std::nullopt;
          visit(only(inner), threads);
        }
        writer_.part = std::nullopt;
      } else if (is_short(node)) {
        // Code that runs once gains nothing by being long.
        if (is_repeated_ || work_in(only(node)) <= kLargestOnce) writer_.unroll_all(only(node));
      } else {
        const bool was_repeated = std::exchange(is_repeated_, true);
        plan_band(node, threads);
        is_repeated_ = was_repeated;
      }
    }
  }

 private:
  // What running the loop as vectors costs, as a share of what it costs as it is.
  double vector_share(const Node& loop, Nodes body) const {
    const auto is_uneven = [&](const Node& inner) {
      return inner.is_loop() && (mentions(inner.value, loop.variable) || inner.value->is_data);
    };
    const auto is_large = [](const Node& inner) { return inner.buffer && inner.buffer->elements() > 32; };
    if (loop.most_iterations() < 4 || any_node(loop.body, is_uneven) || any_node(loop.body, is_large) ||
        !writer_.is_free(loop))
      return INFINITY;
    return vector_cost(loop, body, writer_.lanes_of(loop)) / std::max(vector_cost(loop, body, 1), 1.0);
  }

  double best_share_inside(Nodes nodes) const {
    double best = INFINITY;
    for_each_node(nodes, [&](const Node& node) {
      if (node.is_loop() && !is_short(node)) best = std::min(best, vector_share(node, node.body));
    });
    return best;
  }

  // Tiles would straddle leaves, so the loops keep their order. split_at_leaves makes them dense later.
  void plan_sparse(const Node& first, bool threads) {
    const Loops band = first.value->is_data ? Loops{&first} : band_from(first);
    const Node& last = *band.back();
    const size_t directives = writer_.plan.directives.size();
    const bool shared_out = threads && writer_.share_out(band);
    const bool is_taken =
        last.loop.kind != LoopKind::Serial || (writer_.plan.directives.size() > directives &&
                                               writer_.plan.directives.back().subject() == last.name());
    const auto runs_along = [&](const Access& access) {
      return std::fabs(place_stride(access.place, last.variable).value_or(2)) <= 1;
    };
    if (!is_taken && !writer_.factored && last.is_static_loop() && long_loops_in(last.body).empty() &&
        std::ranges::all_of(accesses_in(last.body), runs_along) && writer_.is_free(last))
      writer_.add(verb::Vectorize{last.name()});
    writer_.account(work_in(only(first)), "leaf by leaf, since it is sparse");
    visit(last.body, threads && !shared_out);
  }

  // A scatter whose order matters. A thread that skips the others' terms waits for memory at each of its own,
  // so they must be much work. If they are not, neither is it worth sharing each one out.
  bool partitions(const Loops& band) {
    constexpr double kLongTerm = 128;  // operations
    constexpr double kWait = 4000;
    const Node& first = *band[0];
    const Expr place = first.loop.reduces && writer_.is_worth_threads(first) ? folded_place(first) : nullptr;
    if (!place || !place->operands[0]->is_data || only_folds(first, writer_.context.options.relaxed_math))
      return false;
    const auto term = std::ranges::find_if(
        band, [&](const Node* loop) { return !mentions_any(place->operands[0], variables_in(loop->body)); });
    if (term == band.end() || work_in((*term)->body) < kLongTerm) return false;
    visit((*term)->body, false);
    if (work_in((*term)->body) * (writer_.target.cores - 1) > kWait)
      writer_.add(verb::Partition{first.name(), static_cast<int64_t>(ceil_div(place->buffer->shape[0].most(),
                                                                              writer_.target.cores))});
    return true;
  }

  void plan_band(const Node& first, bool threads) {
    if (goes_by_leaves(first)) return plan_sparse(first, threads);
    Loops band = band_from(first);
    if (threads && partitions(band)) return;
    const Loops outputs = band_from(first, true);
    if (const auto product =
            writer_.role == Role::Producer ? std::nullopt : best_product(writer_, outputs, threads))
      return plan_product(writer_, outputs, *product);
    const Node* column = std::ranges::min(Loops(band.rbegin(), band.rend()), {}, [&](const Node* loop) {
      return vector_share(*loop, band.back()->body);
    });
    double share = vector_share(*column, band.back()->body);

    // Two short innermost axes, such as a pixel's channels and the pixels of a row, may be contiguous as one.
    std::optional<Node> fused;
    if (const size_t n = band.size(); n >= 2 && can_fuse(*band[n - 2], *band[n - 1])) {
      fused =
          fuse(writer_.context.exprs, *band[n - 2], writer_.context.exprs.loop(writer_.fresh(first, "run")));
      if (const double its = vector_share(*fused, fused->body);
          its < 0.9 * share || (its <= share && band[n - 1]->most_iterations() < 64)) {
        writer_.add(verb::Fuse{band[n - 2]->name(), band[n - 1]->name(), fused->name()});
        band.resize(n - 1);
        column = band.back() = &*fused;
        share = its;
      }
    }
    const Nodes body = band.back()->body;
    const double inside = best_share_inside(body);
    if (folds_across_lanes(writer_, band, threads)) return;
    if (const std::optional<bool> stores_along_inner = transposes(band);
        stores_along_inner && share >= 0.5 && writer_.is_free(**band.rbegin()) &&
        writer_.is_free(**(band.rbegin() + 1))) {
      return plan_blocks(writer_, band, *stores_along_inner, threads);
    }
    if (share < 0.8 && share < 0.7 * inside && !any_node(body, &Node::is_stage))
      return plan_tile(writer_, band, *column, threads);

    if (overlaps_blocks(writer_, band, threads)) return;
    const bool shared_out = threads && writer_.share_out(band);
    if (!std::isfinite(inside)) {
      if (overlaps_sums(writer_, band, shared_out)) return writer_.unroll_all(body);
      writer_.account(scalar_cost(writer_.context.exprs, first),
                      "scalar, since no loop makes a cheaper vector");
    }
    if (body.size() == 1 && body[0].is_store() && !is_short(*band.back()) && band.size() > 1)
      writer_.add(verb::Unroll{band.back()->name(), 4});
    if (is_short(*band.back()) && band.size() > 1)
      return writer_.unroll_all(
          only(**std::ranges::find_if(band, [](const Node* loop) { return is_short(*loop); })));
    const bool was_repeated = std::exchange(writer_.is_repeated_around, true);
    visit(body, threads && !shared_out);
    writer_.is_repeated_around = was_repeated;
  }

  bool can_fuse(const Node& outer, const Node& inner) const {
    return outer.is_static_loop() && inner.is_static_loop() && inner.most_iterations() < 64 &&
           inner.most_iterations() % writer_.target.lanes(4) != 0 &&
           outer.most_iterations() * inner.most_iterations() <= kMaxExtent &&
           outer.loop.kind == LoopKind::Serial && writer_.is_free(outer) && writer_.is_free(inner);
  }

  NestWriter& writer_;
  bool is_repeated_ = writer_.is_inner();  // what is being planned lies in a long loop
};

}  // namespace

NestPlan plan_nest(const PlanningContext& context, const Node& nest, Role role) {
  NestWriter writer(context, role);
  NestPlanner(writer).visit(only(nest), !writer.is_inner() && writer.target.cores > 1);
  // A loop that the data turn on or off is most often a way out for odd values.
  if (!nest.is_stage() && nest.value->is_data && nest.most_iterations() == 1) writer.plan.cost /= 100;
  return std::move(writer.plan);
}

}  // namespace uir
