#include "passes/auto/fold_plans.h"

#include <utility>

#include "passes/finish/finish.h"
#include "passes/loops/blocked_sums.h"
#include "passes/stages/stages.h"
#include "passes/tree/measure.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

constexpr int64_t kSums = 8;  // side by side, to hide the latency of an addition

// A few long folds that read the same data, as a correlation's do, go through it once and together. Each
// has a vector of partial results, and as many as fit in the registers are written out side by side:
//
//   the other outputs, the outer terms, [the rest of the few], step, the few (unrolled), lane
bool folds_side_by_side(NestWriter& writer, Loops outputs, const Loops& terms, bool threads) {
  constexpr int64_t kMostFolds = 256;
  const Node& fold = *terms.back();
  const double work = work_in(only(*outputs[0]));
  double steps = 1.0 / lanes_for(fold, writer.target);  // enough to make up for merging the lanes
  for (const Node* loop : terms) steps *= static_cast<double>(loop->most_iterations());
  if (fold.most_iterations() < int64_t{2} * lanes_for(fold, writer.target) || steps < 64) return false;

  Loops few;
  size_t unrolled = 0;
  for (int64_t count = 1; !outputs.empty(); outputs.pop_back()) {
    const Node& loop = *outputs.back();
    count *= loop.most_iterations();
    const bool fits = count + 4 <= writer.target.vector_registers;
    if (!(fits || (unrolled > 0 && terms.size() > 1 && count <= kMostFolds)) ||
        loop.loop.kind != LoopKind::Serial || !can_jam(loop, outputs.back()->body) || !writer.is_free(loop) ||
        !shares_a_stream(loop, fold))
      break;
    few.insert(few.begin(), &loop);
    unrolled += fits ? 1 : 0;
  }
  if (few.empty() || !only_folds(*terms[0], writer.context.options.relaxed_math)) return false;

  std::vector<std::string> order;
  for (const Node* loop : terms) order.push_back(loop->name());
  if (threads && (outputs.empty() || !writer.share_out(outputs)) && !writer.is_free(*terms[0]) &&
      writer.share_out(terms)) {
    order[0] = writer.fresh(*terms[0], terms.size() == 1 ? "term" : "rows");
    order.insert(order.begin(), writer.fresh(*terms[0], "part"));
  }
  const std::string lane = writer.fresh(fold, "lane");
  writer.add(verb::Split{order.back(), writer.fresh(fold, "step"), lane, writer.lanes_of(fold)});
  writer.add(verb::Rfactor{lane});
  writer.add(verb::Vectorize{lane});
  order.pop_back();
  for (const Node* loop : few) order.push_back(loop->name());
  order.insert(order.end() - static_cast<int64_t>(unrolled), writer.fresh(fold, "step"));
  order.push_back(lane);
  writer.add(verb::Reorder{order});
  const std::optional<Part> part = std::exchange(writer.part, Part::Update);
  for (const Node* loop : std::span(few).last(unrolled)) writer.add(verb::Unroll{loop->name()});
  writer.part = part;
  writer.unroll_all(fold.body);
  writer.account(work / writer.lanes_of(fold), "folds side by side, since they read the same data");
  return true;
}

// How many iterations of the loop can run side by side, if its folds only read along rows of their own.
std::optional<int64_t> rows_abreast(const Node& loop, const Target& target) {
  int64_t most = INT64_MAX;
  for (const Access& access : accesses_in(loop.body)) {
    if (access.loops.empty() || access.place->operands.empty()) continue;
    const Node& fold = *access.loops[0];
    if (access.is_store || access.loops.size() > 1 || !fold.is_static_loop() || is_short(fold) ||
        work_in(fold.body) > 32 || lanes_for(loop, target) != target.lanes(4))
      return std::nullopt;
    if (!mentions(access.place, loop.variable) || !mentions(access.place, fold.variable)) continue;
    if (!transposes_along(access.place, fold, loop)) return std::nullopt;
    most = std::min(most, rows_in_cache(access.place, loop.variable));
  }
  return most < INT64_MAX ? std::optional(most) : std::nullopt;
}

}  // namespace

bool folds_across_lanes(NestWriter& writer, const Loops& band, bool threads) {
  const Nodes body = band.back()->body;
  Loops outermost;
  Loops folds;
  for (const Node& node : body) {
    if (!node.is_loop() || is_short(node)) continue;
    outermost.push_back(&node);
    folds.push_back(band_from(node).back());
  }
  if (outermost.empty()) folds = {band.back()};
  const auto reads_a_row = [&](const Node* fold) {
    return long_loops_in(fold->body).empty() && fold->is_static_loop() &&
           reads_in_order(*fold, outermost.empty() ? 4 : 1);
  };
  if (long_loops_in(body).size() > 2 * folds.size() || !std::ranges::all_of(folds, reads_a_row)) return false;
  if (outermost.size() == 1 && folds_side_by_side(writer, band, band_from(*outermost[0]), threads))
    return true;
  const auto lanes_of = [&](const Node& fold) {  // exp and its kin need the registers themselves
    return writer.lanes_of(
        fold,
        std::ranges::any_of(parts_in(fold.body), [](Expr part) { return has_recipe(part->op); }) ? 2 : 4);
  };
  const auto is_long_and_free = [&](const Node* fold) {
    return fold->most_iterations() >= int64_t{4} * lanes_of(*fold) &&
           only_folds(*fold, writer.context.options.relaxed_math);
  };
  if (!std::ranges::all_of(folds, is_long_and_free)) return false;
  const bool shared_out = threads && writer.share_out(band);
  for (size_t k = 0; k < folds.size(); k++) {
    const Node& fold = *folds[k];
    const std::string number = k == 0 ? "" : std::to_string(k + 1);
    const std::string lane = writer.fresh(fold, "lane" + number);
    const std::string terms =
        shared_out && writer.factored && &fold == band[0] ? writer.fresh(fold, "term") : fold.name();
    writer.add(verb::Split{terms, writer.fresh(fold, "step" + number), lane, lanes_of(fold)});
    const std::string vector = writer.fresh(fold, "vector" + number);
    const bool has_several = lanes_of(fold) > writer.lanes_of(fold);  // which are merged before the lanes are
    if (has_several) writer.add(verb::Split{lane, vector, lane, writer.lanes_of(fold)});
    writer.add(verb::Rfactor{lane});
    writer.add(verb::Vectorize{lane});
    if (!has_several) continue;
    writer.add(verb::Rfactor{vector});
    writer.add(verb::Unroll{vector});
  }
  writer.unroll_all(body);
  writer.account(work_in(only(*band[0])) / writer.lanes_of(*folds[0]),
                 "a fold across the lanes, since its order is free");
  return true;
}

bool overlaps_blocks(NestWriter& writer, const Loops& band, bool threads) {
  if (writer.context.options.relaxed_math) return false;  // rfactor then regroups the terms
  Loops terms = band;
  if (!band[0]->loop.reduces) {
    const Nodes body = band.back()->body;
    const auto sum = std::ranges::find_if(body, &Node::is_loop);
    if (std::ranges::count_if(body, &Node::is_loop) != 1 ||
        band.back()->most_iterations() >= kSums * (threads ? writer.target.cores : 1))
      return false;
    terms = band_from(*sum);
  }
  const std::optional<BlockCut> cut = cut_of(terms, 2 * kSums);
  if (!cut) return false;

  const Node& whole = *terms[cut->loop];
  std::vector<std::string> order;
  for (const Node* loop : terms) order.push_back(loop->name());
  order[cut->loop] = writer.fresh(whole, "term");
  order.insert(order.begin() + static_cast<int64_t>(cut->loop), writer.fresh(whole, "block"));
  writer.add(verb::Split{whole.name(), order[cut->loop], order[cut->loop + 1], cut->iterations});
  writer.add(verb::Rfactor{order[cut->loop]});

  // If a row has few blocks, those of several rows go together.
  const bool by_rows =
      cut->loop > 0 && terms[cut->loop - 1]->most_iterations() > whole.most_iterations() / cut->iterations;
  const size_t side = cut->loop - (by_rows ? 1 : 0);
  const std::string chain = writer.fresh(whole, "chain");
  const std::string chains = writer.fresh(whole, "chains");
  writer.add(verb::Split{std::exchange(order[side], chains), chains, chain, kSums});
  order.push_back(chain);
  writer.add(verb::Reorder{{order.begin() + static_cast<int64_t>(side), order.end()}});
  writer.add(verb::Unroll{chain});
  if (threads && (terms[0] == band[0] || !writer.share_out(band)) && writer.is_worth_threads(*terms[0]))
    writer.add(verb::Parallel{order[0]});
  writer.account(work_in(only(*band[0])), "the blocks of a long sum side by side, since it has few outputs");
  return true;
}

bool overlaps_sums(NestWriter& writer, const Loops& band, bool parallel) {
  const Node& last = *band.back();
  const auto sum =
      std::ranges::find_if(last.body, [](const Node& node) { return node.is_loop() && !is_short(node); });
  const int64_t most = last.most_iterations() / (parallel ? writer.target.cores : 1);
  if (sum == last.body.end() || writer.factored || !can_jam(last, last.body) || most < kSums ||
      !writer.is_free(last))
    return false;
  const auto keeps_its_order = [](const Node& node) {  // the C compiler regroups a plain sum of integers
    return node.is_store() &&
           (is_float(node.place->dtype) || (!node.is_update() && !node.place->operands.empty()));
  };
  if (!any_node(only(*sum), keeps_its_order)) return false;
  const double work = work_in(only(*band[0]));
  const std::string rows = writer.fresh(last, "rows");
  const std::string row = writer.fresh(last, "row");
  std::vector<std::string> order = long_loops_in(last.body);
  const std::optional<int64_t> abreast = rows_abreast(last, writer.target);
  if (!abreast) {
    writer.add(verb::Split{last.name(), rows, row, kSums});
    order.push_back(row);
    writer.add(verb::Reorder{order});
    writer.add(verb::Unroll{row});
    writer.account(work / 4, "scalar sums side by side, since each keeps its order");
    return true;
  }
  const int64_t count = std::min<int64_t>({2 * kSums, *abreast, most >= 2 * kSums ? 2 * kSums : kSums});
  const std::string lane = writer.fresh(last, "lane");
  writer.add(verb::Split{last.name(), rows, row, count});
  writer.add(verb::Split{row, row, lane, std::min<int64_t>(count, writer.lanes_of(last))});
  order.insert(order.begin(), lane);
  order.push_back(row);
  writer.add(verb::Reorder{order});
  writer.add(verb::Vectorize{lane});
  writer.add(verb::Unroll{row});
  for (const std::string& terms : long_loops_in(last.body)) writer.add(verb::Unroll{terms, kNeighbours});
  writer.account(work / 8, "a sum in each lane, from rows that are transposed in registers");
  return true;
}

}  // namespace uir
