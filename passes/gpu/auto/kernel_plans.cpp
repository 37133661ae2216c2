#include "passes/gpu/auto/kernel_plans.h"

#include "passes/auto/cost_model.h"
#include "passes/gpu/gpu.h"
#include "passes/loops/blocked_sums.h"
#include "passes/stages/region.h"
#include "passes/tree/linear.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kLargestRun = 600;       // operations for a thread's lanes, beyond which registers run short
constexpr double kBusyThreads = 131'072;  // about as many as a large GPU needs, to hide its latency
constexpr int64_t kBusyBlocks = 1024;
constexpr int64_t kSumStep = 16;
constexpr int64_t kLoadsInFlight = 16;

void unroll_short_loops(Nodes nodes, Directives& directives) {
  for_each_node(nodes, [&](const Node& node) {
    if (node.is_loop() && !node.is_stage() && node.loop.id && is_short(node))
      directives.emplace_back(verb::Unroll{node.name()});
  });
}

// Gives the label of the one loop that is left.
std::string fuse_loops(const Node& first, const std::vector<std::string>& loops, Directives& directives) {
  std::string outer = loops[0];
  for (size_t k = 1; k < loops.size(); k++) {
    const std::string both =
        new_loop_name(first, k + 1 == loops.size() ? "all" : "first" + std::to_string(k + 1));
    directives.emplace_back(verb::Fuse{std::exchange(outer, both), loops[k], both});
  }
  return outer;
}

std::vector<std::string> names_of(const Loops& loops) {
  std::vector<std::string> names(loops.size());
  std::ranges::transform(loops, names.begin(), &Node::name);
  return names;
}

// The loops of a tiled grid, by level.
struct Levels {
  std::vector<std::string> blocks;
  std::vector<std::string> threads;
  std::vector<std::string> own;  // of one thread
};

Levels split_sides(const Grid& grid, const Tiling& tiling, Directives& directives) {
  Levels levels;
  const auto split_side = [&](const std::string& label, const std::string& side, int64_t length,
                              int64_t own) {
    const auto name = [&](const char* level) { return new_loop_name(*grid.column, level + side); };
    directives.emplace_back(verb::Split{label, name("block_"), name("thread_"), length, Tail::Mask});
    levels.blocks.push_back(name("block_"));
    levels.threads.push_back(name("thread_"));
    if (own == 1) return;
    directives.emplace_back(verb::Split{name("thread_"), name("thread_"), name("own_"), own});
    levels.own.push_back(name("own_"));
  };
  if (tiling.flat) {
    const Loops fused(grid.band.begin(),
                      grid.band.end() - (tiling.flat_channels ? 0 : std::ssize(grid.channels)));
    split_side(fuse_loops(*fused[0], names_of(fused), directives), "x", tiling.width, tiling.lanes);
  } else {
    for (const Node* loop : grid.outer) levels.blocks.push_back(loop->name());
    if (grid.row) split_side(grid.row->name(), "y", tiling.height, tiling.rows);
    split_side(grid.column->name(), "x", tiling.width, tiling.lanes);
  }
  if (!tiling.flat_channels) {
    for (const Node* loop : grid.channels) levels.own.push_back(loop->name());
  }
  return levels;
}

// `steps` go between the block and the thread loops, and `sums` between those and a thread's own.
void nest_levels(const Grid& grid, const Tiling& tiling, const Levels& levels,
                 const std::vector<std::string>& steps, const std::vector<std::string>& sums,
                 Directives& directives) {
  std::vector<std::string> order;
  for (const auto* level : {&levels.blocks, &steps, &levels.threads, &sums, &levels.own})
    order.insert(order.end(), level->begin(), level->end());
  directives.emplace_back(verb::Reorder{order});
  directives.emplace_back(verb::GpuBlocks{levels.blocks});
  directives.emplace_back(verb::GpuThreads{levels.threads});
  const int64_t threads = tiling.height / tiling.rows * tiling.width / tiling.lanes;
  directives.push_back(
      verb::GpuBlockSize{levels.blocks[0], std::clamp(threads, GpuArch::kWarp, kUsualBlockSize)});
  for (const std::string& loop : levels.own)
    directives.push_back(loop == new_loop_name(*grid.column, "own_x") && sums.empty()
                             ? Directive(verb::Vectorize{loop})
                             : verb::Unroll{loop});
  unroll_short_loops(grid.body, directives);
}

// Where a region has to start for the loads of its first source to be aligned.
std::optional<int64_t> aligned_start(const Access& load, Expr column, int64_t lanes) {
  const std::vector<Expr>& indices = load.place->operands;
  const size_t axis =
      std::ranges::find_if(indices, [&](Expr index) { return mentions(index, column); }) - indices.begin();
  const int64_t extent = load.place->buffer->shape[axis].typical();
  const Linear index = linear(unclamped(indices[axis], extent));
  if (extent % lanes != 0 && axis > 0) return std::nullopt;
  if (index.terms.size() != 1 || index.scale_of(column) != 1) return std::nullopt;
  return static_cast<int64_t>((lanes - index.constant % lanes) % lanes);
}

int64_t blocks_for_fold(const Node& loop, double terms, bool relaxed) {
  const std::vector<Fold> folds = folds_of(loop, relaxed);
  double elements = 0;
  for (const Fold& fold : folds) elements += static_cast<double>(fold.buffer->elements());
  // Each thread should fold more terms than it has elements to reset and hand over.
  const double threads =
      std::min(terms / std::max(elements, 16.0) * (elements > 1024 ? 16 : 1), (1 << 26) / elements);
  if (threads < GpuArch::kWarp) return 0;
  return std::clamp<int64_t>(static_cast<int64_t>(threads) / threads_for(folds), 1, kBusyBlocks);
}

// Each block of a long float sum goes to a thread, which keeps every bit. Empty for any other loop.
Directives blocked_sum_directives(const Node& loop) {
  constexpr int64_t kThreads = 2 * GpuArch::kWarp;  // few, since even a long sum has not many blocks
  const Loops terms = band_from(loop);
  const std::optional<BlockCut> cut = cut_of(terms, GpuArch::kWarp);
  if (!cut) return {};
  const auto name = [&](const char* role) { return new_loop_name(loop, role); };
  Directives directives = {
      verb::Split{terms[cut->loop]->name(), name("part"), name("term"), cut->iterations, Tail::Guard},
      verb::Rfactor{name("part")}};
  std::vector<std::string> outer = names_of(terms);
  outer.resize(cut->loop);
  outer.push_back(name("part"));
  const std::string all = fuse_loops(loop, outer, directives);
  extend(directives, {verb::Split{all, name("block_x"), name("thread_x"), kThreads, Tail::Mask},
                      verb::GpuBlocks{{name("block_x")}}, verb::GpuThreads{{name("thread_x")}}});
  return directives;
}

}  // namespace

int64_t lanes_of(const Grid& grid, int64_t most, bool flat) {
  int64_t lanes = most;
  for (const Access& access : grid.traffic()) {
    if (place_stride(access.place, grid.column->variable))
      lanes = std::min(lanes, GpuArch::kWidestAccess / bytes_of(access.place->dtype));
  }
  const bool sums = !long_loops_in(grid.body).empty();
  if (sums && !can_jam(*grid.column, grid.body)) return 1;
  const double work = work_in(grid.body) *
                      static_cast<double>(grid.channels.empty() ? 1 : grid.channels[0]->most_iterations());
  const auto is_too_many = [&] {
    const bool skews_rows = !flat && grid.band.size() > 1 && grid.width() % lanes != 0;
    const auto count = static_cast<double>(lanes);
    return skews_rows || (sums ? grid.size() / count < kBusyThreads : work * count > kLargestRun);
  };
  while (lanes > 1 && is_too_many()) lanes /= 2;
  return lanes;
}

Tiling fitted(Tiling tiling, const Grid& grid) {
  if (tiling.flat) return tiling;
  const auto cover = [](int64_t extent, int64_t own) {
    return std::max(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(extent))), own);
  };
  if (!grid.row) tiling.rows = 1;
  tiling.height = std::min(tiling.height, cover(grid.height(), tiling.rows));
  tiling.width = std::min(tiling.width, cover(grid.width(), tiling.lanes));
  return tiling;
}

std::string block_loop_of(const Grid& grid) { return new_loop_name(*grid.column, "block_x"); }
std::string step_loop_of(const Grid& grid) { return new_loop_name(*grid.column, "step"); }

Directives tile_directives(const Grid& grid, const Tiling& tiling) {
  Directives directives;
  const Levels levels = split_sides(grid, tiling, directives);
  const std::vector<std::string> sums = long_loops_in(grid.body);
  nest_levels(grid, tiling, levels, {}, tiling.lanes > 1 ? sums : std::vector<std::string>(), directives);
  // A sum's order is fixed, but its loads need not wait for each other.
  for_each_node(grid.body, [&](const Node& node) {
    if (node.is_static_loop() && !is_short(node) && node.loop.id && long_loops_in(node.body).empty() &&
        node.most_iterations() >= 4 * kLoadsInFlight && work_in(node.body) <= 8)
      directives.push_back(verb::Unroll{node.name(), kLoadsInFlight / std::min<int64_t>(tiling.lanes, 4)});
  });
  return directives;
}

Directives contraction_directives(const Grid& grid, const Tiling& tiling, const Node& sum) {
  Directives directives;
  const Levels levels = split_sides(grid, tiling, directives);
  const std::string term = new_loop_name(*grid.column, "term");
  directives.emplace_back(verb::Split{sum.name(), step_loop_of(grid), term, kSumStep, Tail::Guard});
  nest_levels(grid, tiling, levels, {step_loop_of(grid)}, {term}, directives);
  if (sum.most_iterations() % kSumStep == 0) directives.emplace_back(verb::Unroll{term, 4});
  return directives;
}

Directives producer_directives(const Nest& stage, const Grid& grid, const std::string& loop, int64_t lanes,
                               const std::set<std::string>& shared) {
  const std::string& name = stage.node->name();
  Directives directives = {verb::ComputeAt{name, loop}};
  if (lanes > 1 && work_in(grid.body) * static_cast<double>(lanes) > kLargestRun) lanes = 1;
  std::optional<int64_t> start;
  for (const Access& access : grid.traffic()) {
    if (access.is_store || shared.contains(access.place->buffer->name)) continue;
    if (start = aligned_start(access, grid.column->variable, lanes); !start) lanes = 1;
    break;
  }
  const auto column = std::ranges::find(grid.band, grid.column);
  std::vector<std::string> threads;
  for (const Node* side : grid.band) {
    const bool is_own =
        std::ranges::find(grid.band, side) > column && std::ranges::count(grid.channels, side) > 0;
    if (is_own) {
      directives.emplace_back(verb::Unroll{side->name()});
    } else {
      threads.push_back(side->name());
    }
  }
  directives.emplace_back(verb::GpuThreads{threads});
  if (lanes > 1 && threads.back() == grid.column->name()) {
    const auto axis = static_cast<int64_t>(stage.buffer->number_of(grid.column->loop.axis));
    directives.emplace_back(verb::AlignRegion{name, axis, lanes, start});
    directives.emplace_back(verb::Vectorize{threads.back(), lanes, Tail::Mask});
  }
  unroll_short_loops(grid.body, directives);
  return directives;
}

Directives fold_directives(const Node& loop, const std::optional<Grid>& grid, bool relaxed) {
  if (!grid && !only_folds(loop, relaxed)) return blocked_sum_directives(loop);
  Directives directives;
  std::vector<std::string> rows;
  for (const Node& fold : grid ? grid->body : only(loop)) {
    if (!fold.is_loop() || is_short(fold)) continue;
    const Loops band = band_from(fold);
    double terms = 1;
    for (const Node* inner : band) terms *= static_cast<double>(inner->most_iterations());
    const auto can_fuse = [](const Node* inner) { return inner->is_static_loop() && inner->loop.id; };
    if (terms < kUsualBlockSize || terms > kMaxExtent / 2.0 || !std::ranges::all_of(band, can_fuse) ||
        !only_folds(fold, relaxed))
      return {};
    const auto is_everyones = [&](const Fold& into) {
      return !buffer_use(grid->body).allocated.contains(into.buffer);
    };
    if (grid && std::ranges::any_of(folds_of(fold, relaxed), is_everyones)) return {};
    if (grid && grid->size() > kBusyBlocks && !reads_in_order(*band.back())) return {};
    const std::string label = fuse_loops(fold, names_of(band), directives);
    unroll_short_loops(band.back()->body, directives);
    const bool takes_whole_gpu = !grid || (grid->size() <= 16 && terms >= kBusyThreads);
    if (takes_whole_gpu) {
      const int64_t blocks = blocks_for_fold(fold, terms, relaxed);
      if (blocks == 0) return {};
      directives.emplace_back(verb::GpuFold{label, blocks});
      continue;
    }
    directives.emplace_back(verb::GpuFold{label});
    rows = names_of(grid->band);
  }
  if (!rows.empty()) directives.insert(directives.begin(), verb::GpuBlocks{rows});
  return directives;
}

}  // namespace uir
