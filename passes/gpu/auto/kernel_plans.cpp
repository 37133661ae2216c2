#include "passes/gpu/auto/kernel_plans.h"

#include "passes/auto/cost_model.h"
#include "passes/gpu/gpu.h"
#include "passes/stages/region.h"
#include "passes/tree/linear.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kLargestRun = 600;  // operations for a thread's lanes, beyond which registers run short
constexpr int64_t kLoadsInFlight = 16;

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
    split_side(fuse_loops(new_loop_name(*fused[0], "all"), names_of(fused), directives), "x", tiling.width,
               tiling.lanes);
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

// `sums` go between the thread loops and a thread's own.
void nest_levels(const Grid& grid, const Tiling& tiling, const Levels& levels,
                 const std::vector<std::string>& sums, Directives& directives) {
  std::vector<std::string> order;
  for (const auto* level : {&levels.blocks, &levels.threads, &sums, &levels.own})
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

}  // namespace

void unroll_short_loops(Nodes nodes, Directives& directives) {
  for_each_node(nodes, [&](const Node& node) {
    if (node.is_loop() && !node.is_stage() && node.loop.id && is_short(node))
      directives.emplace_back(verb::Unroll{node.name()});
  });
}

std::string fuse_loops(const std::string& name, const std::vector<std::string>& loops,
                       Directives& directives) {
  std::string outer = loops[0];
  for (size_t k = 1; k < loops.size(); k++) {
    const std::string both = k + 1 == loops.size() ? name : name + "_first" + std::to_string(k + 1);
    directives.emplace_back(verb::Fuse{std::exchange(outer, both), loops[k], both});
  }
  return outer;
}

std::vector<std::string> names_of(const Loops& loops) {
  std::vector<std::string> names(loops.size());
  std::ranges::transform(loops, names.begin(), &Node::name);
  return names;
}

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

Directives tile_directives(const Grid& grid, const Tiling& tiling) {
  Directives directives;
  const Levels levels = split_sides(grid, tiling, directives);
  const std::vector<std::string> sums = long_loops_in(grid.body);
  nest_levels(grid, tiling, levels, tiling.lanes > 1 ? sums : std::vector<std::string>(), directives);
  // A sum's order is fixed, but its loads need not wait for each other.
  for_each_node(grid.body, [&](const Node& node) {
    if (node.is_static_loop() && !is_short(node) && node.loop.id && long_loops_in(node.body).empty() &&
        node.most_iterations() >= 4 * kLoadsInFlight && work_in(node.body) <= 8)
      directives.push_back(verb::Unroll{node.name(), kLoadsInFlight / std::min<int64_t>(tiling.lanes, 4)});
  });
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

}  // namespace uir
