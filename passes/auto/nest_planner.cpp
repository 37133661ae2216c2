// A band is a run of perfectly nested loops. Of its independent loops, the one with the best strides becomes
// the vector, another becomes the rows of a register tile, and the outermost is shared among threads:
//
//   strip (parallel), rows, tile, lane (vector), [the reduction], row (unrolled), column (unrolled)
//
// Each output keeps its own order of operations; only independent outputs are put side by side.
#include "passes/auto/nest_planner.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "passes/auto/draft.h"
#include "passes/auto/nest_shapes.h"
#include "passes/finish/finish.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kWorthThreads = 200'000;  // operations

class NestPlanner {
 public:
  NestPlanner(const PlanningContext& context, Role role)
      : context_(context), target_(context.options.target), role_(role) {}

  NestPlan run(const Node& nest) {
    visit(only(nest), role_ != Role::Producer && target_.cores > 1);
    return std::move(plan_);
  }

 private:
  void add(Verb verb, std::vector<std::string> names, std::vector<int64_t> numbers = {},
           std::optional<Tail> tail = {}) {
    plan_.directives.push_back(
        {verb, std::move(names), std::move(numbers), tail == Tail::Peel ? std::nullopt : tail, part_});
  }

  std::string fresh(const Node& loop, const std::string& role) const {
    return new_loop_name(loop, part_ == Part::Init ? "init_" + role : role);
  }

  bool is_free(const Node& loop) const {
    return !loop.loop.label.empty() && !context_.conflicts.across(loop);
  }
  bool is_worth_threads(const Node& loop) const { return work_in(only(loop)) >= kWorthThreads; }

  void visit(Nodes nodes, bool threads) {
    for (const Node& node : nodes) {
      if (!node.is_loop()) continue;
      if (node.is_stage()) {
        // A scatter's initialization and its update share their loops' names.
        const bool two_parts =
            any_node(node.body, [](const Node& inner) { return inner.loop.part == Part::Init; });
        for (const Node& inner : node.body) {
          part_ = two_parts ? std::optional(inner.loop.part) : std::nullopt;
          visit(only(inner), threads);
        }
        part_ = std::nullopt;
      } else if (is_short(node)) {
        unroll_all(only(node));
      } else {
        plan_band(node, threads);
      }
    }
  }

  void unroll_all(Nodes nodes) {
    for (const Node& node : nodes) {
      if (node.is_loop() && !node.is_stage() && is_short(node) && node.loop.kind != LoopKind::Unroll)
        add(Verb::Unroll, {node.loop.label});
      unroll_all(node.body);
    }
  }

  int lanes_of(const Node& loop, int factor = 1) const {
    const int lanes = lanes_for(loop, target_) * factor;
    return static_cast<int>(std::min<uint64_t>(
        {static_cast<uint64_t>(lanes), 64, std::bit_floor(static_cast<uint64_t>(loop.most_iterations()))}));
  }

  // What running the loop as vectors costs, as a share of what it costs as it is.
  double vector_share(const Node& loop, Nodes body) const {
    const auto is_uneven = [&](const Node& inner) {
      return inner.is_loop() && (mentions(inner.value, loop.variable) || inner.value->is_data);
    };
    const auto is_large = [](const Node& inner) {
      return inner.buffer && element_count(inner.buffer->shape) > 32;
    };
    if (loop.most_iterations() < 4 || any_node(loop.body, is_uneven) || any_node(loop.body, is_large) ||
        !is_free(loop))
      return INFINITY;
    return vector_cost(loop, body, lanes_of(loop)) / std::max(vector_cost(loop, body, 1), 1.0);
  }

  double best_share_inside(Nodes nodes) const {
    double best = INFINITY;
    for_each_node(nodes, [&](const Node& node) {
      if (node.is_loop() && !is_short(node)) best = std::min(best, vector_share(node, node.body));
    });
    return best;
  }

  void plan_band(const Node& first, bool threads) {
    Loops band = band_from(first);
    const Node* column = std::ranges::min(Loops(band.rbegin(), band.rend()), {}, [&](const Node* loop) {
      return vector_share(*loop, band.back()->body);
    });
    double share = vector_share(*column, band.back()->body);

    // Two short innermost axes, such as a pixel's channels and the pixels of a row, may be contiguous as one.
    std::optional<Node> fused;
    if (const size_t n = band.size(); n >= 2 && can_fuse(*band[n - 2], *band[n - 1])) {
      fused = fuse(context_.exprs, *band[n - 2], fresh(first, "run"));
      if (const double its = vector_share(*fused, fused->body);
          its < 0.9 * share || (its <= share && band[n - 1]->most_iterations() < 64)) {
        add(Verb::Fuse, {band[n - 2]->loop.label, band[n - 1]->loop.label, fused->loop.label});
        band.resize(n - 1);
        column = band.back() = &*fused;
        share = its;
      }
    }
    const Nodes body = band.back()->body;
    const double inside = best_share_inside(body);
    if (folds_across_lanes(band, threads)) return;
    if (const std::optional<bool> stores_along_inner = transposes(band);
        stores_along_inner && share >= 0.5 && is_free(**band.rbegin()) && is_free(**(band.rbegin() + 1))) {
      return plan_blocks(band, *stores_along_inner, threads);
    }
    if (share < 0.8 && share < 0.7 * inside && !any_node(body, &Node::is_stage))
      return plan_tile(band, *column, threads);

    if (!std::isfinite(inside)) plan_.cost += work_in(only(first));
    const bool shared_out = threads && share_out(band);
    if (!std::isfinite(inside)) overlap_sums(band, body, shared_out);
    if (body.size() == 1 && body[0].is_store() && !is_short(*band.back()) && band.size() > 1)
      add(Verb::Unroll, {band.back()->loop.label}, {4});
    if (is_short(*band.back()) && band.size() > 1)
      return unroll_all(only(**std::ranges::find_if(band, [](const Node* loop) { return is_short(*loop); })));
    visit(body, threads && !shared_out);
  }

  // A fold that may be regrouped, and that reads memory in order, keeps a partial result in each lane.
  bool folds_across_lanes(const Loops& band, bool threads) {
    const Nodes body = band.back()->body;
    const auto inner =
        std::ranges::find_if(body, [](const Node& node) { return node.is_loop() && !is_short(node); });
    const Node& fold = inner == body.end() ? *band.back() : *band_from(*inner).back();
    if (long_loops_in(body).size() > 2 || !long_loops_in(fold.body).empty() || !fold.is_static_loop() ||
        !reads_in_order(fold))
      return false;
    if (inner != body.end() && folds_side_by_side(band, band_from(*inner), threads)) return true;
    const int lanes = lanes_of(fold, 4);
    if (fold.most_iterations() < int64_t{4} * lanes || !only_folds(fold, context_.options.relaxed_math))
      return false;
    const bool shared_out = threads && share_out(band);
    const std::string terms =
        shared_out && factored_ && &fold == band[0] ? fresh(fold, "term") : fold.loop.label;
    add(Verb::Split, {terms, fresh(fold, "step"), fresh(fold, "lane")}, {lanes});
    add(Verb::Rfactor, {fresh(fold, "lane")});
    add(Verb::Vectorize, {fresh(fold, "lane")});
    unroll_all(body);
    plan_.cost += work_in(only(*band[0])) / lanes_of(fold);
    return true;
  }

  // A few long folds that read the same data, as a correlation's do, go through it once and together. Each
  // has a vector of partial results, and as many as fit in the registers are written out side by side:
  //
  //   the other outputs, the outer terms, [the rest of the few], step, the few (unrolled), lane
  bool folds_side_by_side(Loops outputs, const Loops& terms, bool threads) {
    constexpr int64_t kMostFolds = 256;
    const Node& fold = *terms.back();
    const double work = work_in(only(*outputs[0]));
    double steps = 1.0 / lanes_for(fold, target_);  // enough to make up for merging the lanes
    for (const Node* loop : terms) steps *= static_cast<double>(loop->most_iterations());
    if (fold.most_iterations() < int64_t{2} * lanes_for(fold, target_) || steps < 64) return false;

    Loops few;
    size_t unrolled = 0;
    for (int64_t count = 1; !outputs.empty(); outputs.pop_back()) {
      const Node& loop = *outputs.back();
      count *= loop.most_iterations();
      const bool fits = count + 4 <= target_.vector_registers;
      if (!(fits || (unrolled > 0 && terms.size() > 1 && count <= kMostFolds)) ||
          loop.loop.kind != LoopKind::Serial || !can_jam(loop, outputs.back()->body) || !is_free(loop) ||
          !shares_a_stream(loop, fold))
        break;
      few.insert(few.begin(), &loop);
      unrolled += fits ? 1 : 0;
    }
    if (few.empty() || !only_folds(*terms[0], context_.options.relaxed_math)) return false;

    std::vector<std::string> order;
    for (const Node* loop : terms) order.push_back(loop->loop.label);
    if (threads && (outputs.empty() || !share_out(outputs)) && !is_free(*terms[0]) && share_out(terms)) {
      order[0] = fresh(*terms[0], terms.size() == 1 ? "term" : "rows");
      order.insert(order.begin(), fresh(*terms[0], "part"));
    }
    const std::string lane = fresh(fold, "lane");
    add(Verb::Split, {order.back(), fresh(fold, "step"), lane}, {lanes_of(fold)});
    add(Verb::Rfactor, {lane});
    add(Verb::Vectorize, {lane});
    order.pop_back();
    for (const Node* loop : few) order.push_back(loop->loop.label);
    order.insert(order.end() - static_cast<int64_t>(unrolled), fresh(fold, "step"));
    order.push_back(lane);
    add(Verb::Reorder, order);
    const std::optional<Part> part = std::exchange(part_, Part::Update);
    for (const Node* loop : std::span(few).last(unrolled)) add(Verb::Unroll, {loop->loop.label});
    part_ = part;
    unroll_all(fold.body);
    plan_.cost += work / lanes_of(fold);
    return true;
  }

  // Blocks, so that a cache line is used up whichever way it is crossed.
  void plan_blocks(const Loops& band, bool stores_along_inner, bool threads) {
    constexpr int64_t kBlock = 8;
    const Node& rows = **(band.rbegin() + (stores_along_inner ? 1 : 0));
    const Node& columns = **(band.rbegin() + (stores_along_inner ? 0 : 1));
    const std::vector<std::string> names = {fresh(rows, "rows"), fresh(columns, "tile"), fresh(rows, "row"),
                                            fresh(columns, "column")};
    add(Verb::Tile, {rows.loop.label, columns.loop.label, names[0], names[1], names[2], names[3]},
        {4 * kBlock, kBlock});
    add(Verb::Vectorize, {names[3]});
    if (threads && is_worth_threads(*band[0]) &&
        (band.size() == 2 || !share_out({band.begin(), band.end() - 2})))
      add(Verb::Parallel, {names[0]});
    unroll_all(band.back()->body);
    plan_.cost += work_in(only(*band[0]));
  }

  bool can_fuse(const Node& outer, const Node& inner) const {
    return outer.is_static_loop() && inner.is_static_loop() && inner.most_iterations() < 64 &&
           inner.most_iterations() % target_.lanes(4) != 0 &&
           outer.most_iterations() * inner.most_iterations() <= kMaxExtent &&
           outer.loop.kind == LoopKind::Serial && is_free(outer) && is_free(inner);
  }

  // Rows for a thread at a time: a multiple of the tile's, and if possible such that all threads get the
  // same.
  int64_t strip_height(int64_t extent, int rows) const {
    if (context_.knobs.strip > 0) return int64_t{(context_.knobs.strip + rows - 1) / rows} * rows;
    const int64_t strips = std::max<int64_t>(
        target_.cores,
        std::min<int64_t>(extent / 96 / target_.cores * target_.cores, int64_t{8} * target_.cores));
    return static_cast<int64_t>(ceil_div(ceil_div(extent, strips), rows)) * rows;
  }

  // Makes a loop of the band parallel, if need be by giving each thread a partial result.
  bool share_out(const Loops& band) {
    for (const Node* loop : band) {
      if (loop->loop.kind == LoopKind::Parallel) return true;
      if (!is_worth_threads(*loop)) break;
      if (loop->most_iterations() < 2 || !is_free(*loop)) continue;
      add(Verb::Parallel, {loop->loop.label});
      if (role_ == Role::Consumer && loop == band[0]) plan_.strip = loop->loop.label;
      return true;
    }
    const Node& first = *band[0];
    if (!is_worth_threads(first) || !can_factor(first)) return false;
    const std::string part = fresh(first, "part");
    add(Verb::Split,
        {first.loop.label, part,
         first.loop.label == band.back()->loop.label ? fresh(first, "term") : fresh(first, "rows")},
        {static_cast<int64_t>(ceil_div(first.most_iterations(), target_.cores))}, Tail::Guard);
    add(Verb::Rfactor, {part});
    add(Verb::Parallel, {part});
    factored_ = true;
    return true;
  }

  bool can_factor(const Node& loop) const {
    if (!loop.is_static_loop() || loop.most_iterations() < int64_t{2} * target_.cores) return false;
    const BufferUse use = buffer_use(only(loop));
    const auto is_large = [&](const Buffer* buffer) {
      return static_cast<double>(element_count(buffer->shape)) * target_.cores * 50 > work_in(only(loop));
    };
    return std::ranges::none_of(use.stored, is_large) && only_folds(loop, context_.options.relaxed_math);
  }

  // Scalar running sums wait for each other's latency, unless several run side by side.
  void overlap_sums(const Loops& band, Nodes body, bool parallel) {
    constexpr int64_t kSums = 8;
    const Node& last = *band.back();
    const auto sum =
        std::ranges::find_if(body, [](const Node& node) { return node.is_loop() && !is_short(node); });
    if (sum == body.end() || factored_ || !can_jam(last, body) ||
        last.most_iterations() < kSums * (parallel ? target_.cores : 1) || !is_free(last))
      return;
    if (!any_node(only(*sum),
                  [](const Node& node) { return node.is_store() && is_float(node.place->dtype); }))
      return;  // the C compiler regroups integers
    const std::string row = fresh(last, "row");
    add(Verb::Split, {last.loop.label, fresh(last, "rows"), row}, {kSums});
    std::vector<std::string> order = long_loops_in(body);
    order.push_back(row);
    add(Verb::Reorder, order);
    add(Verb::Unroll, {row});
  }

  // A shifted start is not a multiple of anything, so a division of the counter would no longer simplify.
  Tail tail_for(const Node& loop) const {
    const auto divides = [&](Expr part) {
      return (part->op == Op::Div || part->op == Op::Mod) && !part->is_data && mentions(part, loop.variable);
    };
    const bool keeps_alignment =
        loop.most_iterations() < 256 && std::ranges::any_of(parts_in(loop.body), divides);
    return !keeps_alignment && can_repeat(context_.conflicts, loop) ? Tail::Shift : Tail::Peel;
  }

  // The loops of a nest that is to be tiled.
  struct Tiling {
    const Node& column;
    Nodes body;                 // of the loop that ends up innermost, short loops aside
    Loops outer = {};           // the band's other long loops
    const Node* row = nullptr;  // the last of those, if it is independent
    int lanes = 1;
    Tile tile = {};
    std::vector<std::string> order = {};  // of the loops outside the tile, as far as they are settled
  };

  void plan_tile(Loops band, const Node& column, bool threads) {
    while (band.back() != &column && is_short(*band.back())) band.pop_back();
    Tiling nest{column, band.back()->body};
    std::ranges::copy_if(band, std::back_inserter(nest.outer),
                         [&](const Node* loop) { return loop != &column; });
    if (!nest.outer.empty() && is_free(*nest.outer.back())) nest.row = nest.outer.back();
    const Buffer* panel =
        nest.row && role_ == Role::Alone ? panel_for(*nest.row, column, nest.body, target_) : nullptr;
    const bool crosses_rows =
        !panel && walks_rows(column, nest.body);  // more lanes would only crowd the cache
    nest.lanes = lanes_of(column, context_.knobs.lane_factor > 0 ? context_.knobs.lane_factor
                                  : crosses_rows                 ? 1
                                                 : registers_a_vector(column, nest.body, target_));
    const bool jams_rows = nest.row && can_jam(*nest.row, nest.body) && role_ != Role::Producer;
    if (can_jam(column, nest.body) && !crosses_rows) {
      nest.tile =
          choose_tile(context_.exprs, jams_rows ? nest.row : nullptr, column, nest.body, nest.lanes, target_);
      if (context_.knobs.rows > 0 && jams_rows) nest.tile.rows = context_.knobs.rows;
      if (context_.knobs.columns > 0) nest.tile.columns = context_.knobs.columns;
    }
    if (nest.tile.cost == 0) nest.tile.cost = vector_cost(column, nest.body, nest.lanes) * nest.lanes;
    if (int64_t{nest.lanes} * nest.tile.columns * 4 >= 64) plan_.fills_lines = true;
    plan_.cost += nest.tile.cost * work_in(only(*band[0])) / std::max(work_in(nest.body), 1.0) / nest.lanes;
    threads = threads && is_worth_threads(*band[0]);
    if (panel && nest.tile.rows > 1) {
      plan_panels(nest, *band[0], *panel, threads);
    } else if (nest.tile.rows == 1 && can_jam(column, nest.body) && strides_down(column, nest.body)) {
      plan_row_sums(nest, threads);
    } else {
      plan_strips(nest, threads);
    }
    unroll_all(nest.body);
  }

  // Gives the label of the loop over groups of rows.
  std::string split_rows(const Tiling& nest) {
    if (nest.tile.rows == 1) return nest.row->loop.label;
    add(Verb::Split, {nest.row->loop.label, fresh(nest.column, "rows"), fresh(nest.column, "row")},
        {nest.tile.rows});
    return fresh(nest.column, "rows");
  }

  // Splits `label`, the column loop or a part of it, into tiles of vectors, and orders the whole nest.
  void finish_tile(Tiling& nest, const std::string& label, Tail tail, const std::string& between = "") {
    const auto name = [&](const char* role) { return fresh(nest.column, role); };
    add(Verb::Split, {label, name("tile"), name("lane")}, {int64_t{nest.lanes} * nest.tile.columns}, tail);
    if (nest.tile.columns > 1) add(Verb::Split, {name("lane"), name("column"), name("lane")}, {nest.lanes});
    nest.order.push_back(name("tile"));
    if (!between.empty()) nest.order.push_back(between);
    nest.order.push_back(name("lane"));
    std::vector<std::string> unrolled;
    if (nest.tile.rows > 1) unrolled.push_back(name("row"));
    if (nest.tile.columns > 1) unrolled.push_back(name("column"));
    if (!unrolled.empty()) std::ranges::copy(long_loops_in(nest.body), std::back_inserter(nest.order));
    std::ranges::copy(unrolled, std::back_inserter(nest.order));
    add(Verb::Reorder, nest.order);
    add(Verb::Vectorize, {name("lane")});
    for (const std::string& loop : unrolled) add(Verb::Unroll, {loop});
  }

  // The outermost loop that threads can share evenly, other than the rows.
  const Node* shared_loop(const Tiling& nest) const {
    for (const Node* loop : nest.outer) {
      const int64_t count = loop->most_iterations();
      if (loop->loop.kind == LoopKind::Parallel) return loop;
      if (loop != nest.row && (count % target_.cores == 0 || count >= int64_t{4} * target_.cores) &&
          is_free(*loop))
        return loop;
    }
    return nullptr;
  }

  // Columns for a thread at a time, if there are no rows to share: few enough to fit in the cache with their
  // producers.
  int64_t stretch_for(const Tiling& nest, bool threads) const {
    const int64_t tile = int64_t{nest.lanes} * nest.tile.columns;
    const int64_t most = context_.knobs.strip > 0 ? int64_t{context_.knobs.strip} * 256 : 8192;
    const int64_t share = nest.column.most_iterations() / (threads ? target_.cores : 2) / tile * tile;
    return threads || (role_ == Role::Consumer && !nest.row && share >= most) ? std::min(most, share) : 0;
  }

  void plan_strips(Tiling& nest, bool threads) {
    const Node* shared = threads ? shared_loop(nest) : nullptr;
    const bool by_rows =
        nest.row && nest.row->most_iterations() >= int64_t{2} * nest.tile.rows * target_.cores;
    const std::string strip = fresh(nest.column, "strip");
    std::string columns = nest.column.loop.label;
    for (const Node* loop : nest.outer)
      nest.order.push_back(loop == nest.row ? split_rows(nest) : loop->loop.label);
    if (shared) {
      plan_.strip = shared == nest.row ? nest.order.back() : shared->loop.label;
    } else if (threads && by_rows) {
      const int64_t height = strip_height(nest.row->most_iterations(), nest.tile.rows);
      add(Verb::Split, {nest.order.back(), plan_.strip = strip, fresh(nest.column, "rows")},
          {height / nest.tile.rows}, Tail::Guard);
      nest.order.back() = strip;
      nest.order.push_back(fresh(nest.column, "rows"));
    } else if (const int64_t stretch = stretch_for(nest, threads)) {
      add(Verb::Split, {columns, plan_.strip = strip, fresh(nest.column, "run")}, {stretch});
      columns = fresh(nest.column, "run");
      nest.order.push_back(strip);
    }
    if (nest.row && nest.order.back() != plan_.strip) plan_.rows = nest.order.back();
    finish_tile(nest, columns,
                nest.column.is_static_loop() && nest.column.loop.kind != LoopKind::Parallel
                    ? tail_for(nest.column)
                    : Tail::Peel);
    if (threads && !plan_.strip.empty()) add(Verb::Parallel, {plan_.strip});
  }

  void plan_panels(Tiling& nest, const Node& first, const Buffer& source, bool threads) {
    const std::string panel = "%" + fresh(nest.column, "panel");
    const std::string tile = fresh(nest.column, "tile");
    const Node* shared = threads ? shared_loop(nest) : nullptr;
    add(Verb::Stage,
        {"%" + source.name, first.loop.stage.empty() ? first.loop.label : first.loop.stage, panel});
    for (const Node* loop : std::span(nest.outer).first(nest.outer.size() - 1))
      nest.order.push_back(loop->loop.label);
    finish_tile(nest, nest.column.loop.label, Tail::Peel, split_rows(nest));
    if (threads) add(Verb::Parallel, {shared && shared != nest.row ? shared->loop.label : tile});
    add(Verb::ComputeAt, {panel, tile});
    const std::vector<Access> reads = accesses_in(nest.body);
    const Expr read =
        std::ranges::find(reads, &source, [](const Access& access) { return access.place->buffer; })->place;
    const auto number = [&](size_t from_end) {
      return static_cast<int64_t>(source.number_of(source.shape.size() - from_end));
    };
    if (read->operands.back() == nest.column.variable)
      return add(Verb::Vectorize, {fmt::format("{}.{}", panel, number(1))});
    add(Verb::ReorderStorage, {panel}, {number(1), number(2)});
  }

  void plan_row_sums(Tiling& nest, bool threads) {
    const std::string run = fresh(nest.column, "run");
    const std::string tile = fresh(nest.column, "tile");
    const bool shared_out = threads && !nest.outer.empty() && share_out(nest.outer);
    const int64_t share =
        static_cast<int64_t>(ceil_div(nest.column.most_iterations(),
                                      int64_t{threads && !shared_out ? target_.cores : 1} * 16)) *
        16;
    add(Verb::Split, {nest.column.loop.label, tile, run}, {std::min(target_.l1_bytes / 16, share)});
    for (const Node* loop : nest.outer) nest.order.push_back(loop->loop.label);
    nest.order.push_back(tile);
    const std::vector<std::string> sums = long_loops_in(nest.body);
    std::ranges::copy(sums, std::back_inserter(nest.order));
    nest.order.push_back(run);
    add(Verb::Reorder, nest.order);
    add(Verb::Vectorize, {run}, {nest.lanes});
    if (threads && !shared_out) add(Verb::Parallel, {tile});
  }

  const PlanningContext& context_;
  const Target& target_;
  Role role_;
  NestPlan plan_;
  std::optional<Part> part_;
  bool factored_ = false;
};

}  // namespace

NestPlan plan_nest(const PlanningContext& context, const Node& nest, Role role) {
  return NestPlanner(context, role).run(nest);
}

}  // namespace uir
