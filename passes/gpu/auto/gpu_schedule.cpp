// Kernels are planned from the last to the first. Each starts from an output, takes in the other outputs of a
// like size, and then each stage that only it reads, as long as the halos recompute little and fit in shared
// memory. A stage that does not fit is recomputed where it is used, if that is cheap, or gets its own kernel.
#include "passes/gpu/auto/gpu_schedule.h"

#include <cmath>

#include "passes/gpu/auto/kernel_plans.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr int kTrialsForKernels = 400;
constexpr double kMostHaloWork = 1.7;  // of a stage, over what it does by itself
constexpr double kMostInlinedWork = 3;
constexpr double kLargestThreadTile = 1500;  // operations
constexpr size_t kMostOutputs = 8;
constexpr double kFewThreads = 32'768;
constexpr double kWorthKernel = 4096;

void extend(Directives& directives, const Directives& more) {
  directives.insert(directives.end(), more.begin(), more.end());
}

// Of the largest kernel, leaving out what belongs to single threads.
int64_t shared_bytes_in(Nodes nodes, bool in_block = false) {
  int64_t bytes = 0;
  for (const Node& node : nodes) {
    if (is_thread(node)) continue;
    const int64_t own = node.buffer ? (in_block ? node.buffer->bytes() : 0)
                                    : shared_bytes_in(node.body, in_block || is_block(node));
    bytes = in_block ? bytes + own : std::max(bytes, own);
  }
  return bytes;
}

// A nest that is one grid.
struct Member {
  const Nest* nest;
  Grid grid;

  const std::string& label() const { return nest->node->loop.label; }
};

struct KernelPlan {
  Directives directives = {};
  std::vector<Member> members = {};
  std::set<std::string> shared = {};       // the buffers in shared memory
  std::vector<std::string> left_out = {};  // stages that only this kernel reads, and that it has not taken in
  bool overflowed = false;                 // a smaller tile might take in more
};

class KernelPlanner {
 public:
  KernelPlanner(Draft& draft, LoopTree tree) : draft_(draft), tree_(std::move(tree)) {}

  void run() {
    draft_.grant_trials(kTrialsForKernels);
    stage_borders();
    while (plan_last_kernel()) {
    }
    draft_.keep(planned_);
  }

 private:
  // A border that is not the nearest element takes more than a clamp. As a stage of its own, it is dealt with
  // once, as the tile is loaded.
  void stage_borders() {
    const Analysis& analysis = draft_.analysis;
    for (Id id : analysis.placement.order) {
      if (analysis[id].op != Op::Window) continue;
      const Id pad = analysis[id].operand(0);
      if (analysis[pad].op != Op::Pad || analysis[pad].choice<PadMode>(Attr::Mode) == PadMode::Edge ||
          analysis.placement.loop_of[pad] != Id::None)
        continue;
      Id source = analysis[pad].operand(0);
      if (analysis[source].op == Op::Cast) source = analysis[source].operand(0);
      if (analysis[source].op == Op::Load)
        borders_.push_back({Verb::ComputeRoot, {analysis.program.spelling(pad)}});
    }
    std::optional<LoopTree> tree = borders_.empty() ? std::nullopt : draft_.attempt(borders_);
    tree ? void(tree_ = std::move(*tree)) : borders_.clear();
  }

  // With the borders that these directives do not place themselves.
  std::optional<LoopTree> attempt(Directives directives) {
    for (const Directive& border : borders_) {
      const auto places_it = [&](const Directive& other) {
        return (other.verb == Verb::ComputeAt || other.verb == Verb::Inline) &&
               other.names[0] == border.names[0];
      };
      if (std::ranges::none_of(directives, places_it)) directives.push_back(border);
    }
    return draft_.attempt(directives);
  }

  std::optional<Member> member_of(const Nest& nest) {
    const Node& node = *nest.node;
    if (is_on_gpu(node) || (node.is_stage() && (node.body.size() != 1 || !node.body[0].is_loop())))
      return std::nullopt;
    const std::optional<Grid> grid = grid_from(conflicts_, node.is_stage() ? node.body[0] : node);
    return grid ? std::optional(Member{&nest, *grid}) : std::nullopt;
  }

  bool plan_last_kernel() {
    nests_ = nests_of(tree_);
    const auto last = std::find_if(nests_.rbegin(), nests_.rend(),
                                   [&](const Nest& nest) { return !done_.contains(nest.node->loop.label); });
    if (last == nests_.rend()) return false;
    const std::string label = last->node->loop.label;
    const std::optional<Member> host = member_of(*last);
    if (std::ranges::count(borders_, label, [](const Directive& border) { return border.names[0]; }) > 0) {
      std::erase_if(borders_,
                    [&](const Directive& border) { return border.names[0] == label; });  // it stays inline
    } else if (!host || !fold_directives(*last->node, host->grid, draft_.options.relaxed_math).empty()) {
      plan_parts(only(*last->node), std::nullopt);
    } else {
      const KernelPlan plan = best_plan(*host);
      if (std::ranges::any_of(plan.left_out,
                              [&](const std::string& stage) { return inline_if_cheap(stage); }))
        return true;
      extend(planned_, plan.directives);
      for (const Member& member : plan.members) done_.insert(member.label());
    }
    done_.insert(label);
    return true;
  }

  // The loops of a nest that is no single grid, each by itself.
  void plan_parts(Nodes nodes, std::optional<Part> part) {
    for (const Node& node : nodes) {
      if (!node.is_loop() || is_on_gpu(node)) continue;
      if (node.is_stage()) {
        // A scatter's initialization and its update share their loops' names.
        const bool two_parts =
            any_node(node.body, [](const Node& inner) { return inner.loop.part == Part::Init; });
        for (const Node& inner : node.body)
          plan_parts(only(inner), two_parts ? std::optional(inner.loop.part) : std::nullopt);
        continue;
      }
      const std::optional<Grid> grid = grid_from(conflicts_, node);
      Directives directives = fold_directives(node, grid, draft_.options.relaxed_math);
      if (directives.empty() && grid && part != Part::Init)
        directives = tile_directives(*grid, plain_tiling({*grid}));
      for (Directive& directive : directives) directive.part = part;
      if (!directives.empty() && attempt(directives)) {
        extend(planned_, directives);
      } else if (!grid && work_in(node.body) >= kWorthKernel) {
        plan_parts(node.body, part);
      }
    }
  }

  bool inline_if_cheap(const std::string& stage) {
    if (!tried_inline_.insert(stage).second) return false;
    const Directives inlining = {{Verb::Inline, {stage}}};
    std::optional<LoopTree> trial = attempt(inlining);
    double before = 0;  // of the stage and its readers
    Buffer* buffer =
        std::ranges::find(nests_, stage, [](const Nest& nest) { return nest.node->loop.label; })->buffer;
    for (const Nest& nest : nests_) before += nest.use.touches(buffer) ? work_in(only(*nest.node)) : 0;
    if (!trial || work_in(trial->body) - work_in(tree_.body) > (kMostInlinedWork - 1) * before) return false;
    std::erase_if(borders_, [&](const Directive& border) { return border.names[0] == stage; });
    draft_.keep(inlining);
    tree_ = std::move(*trial);
    return true;
  }

  // The host, and the stores before it that can run in its blocks.
  std::vector<Member> outputs_with(const Member& host) {
    std::vector<Member> outputs = {host};
    const auto is_like = [](int64_t a, int64_t b) { return std::max(a, b) <= 2 * std::min(a, b) + 8; };
    for (const Nest* nest = host.nest; nest != nests_.data() && outputs.size() < kMostOutputs;) {
      nest--;
      const std::optional<Member> guest =
          nest->node->is_stage() && !nest->buffer && !done_.contains(nest->node->loop.label)
              ? member_of(*nest)
              : std::nullopt;
      if (!guest || !long_loops_in(guest->grid.body).empty() || !long_loops_in(host.grid.body).empty())
        continue;
      const Grid& grid = guest->grid;
      if (!nest->use.shared_with(buffer_use(Nodes(nest->node + 1, host.nest->node + 1))) &&
          grid.outer.size() == host.grid.outer.size() && !grid.row == !host.grid.row &&
          is_like(grid.height(), host.grid.height()) && is_like(grid.width(), host.grid.width()))
        outputs.push_back(*guest);
    }
    return outputs;
  }

  // For grids that share nothing between their elements.
  Tiling plain_tiling(const std::vector<Grid>& grids) {
    const Grid& first = grids[0];
    Tiling tiling;
    tiling.flat_channels = grids.size() == 1 && is_flat(*tree_.exprs, first, true);
    tiling.flat = tiling.flat_channels || std::ranges::all_of(grids, [&](const Grid& grid) {
                    return grid.height() == first.height() && grid.width() == first.width() &&
                           is_flat(*tree_.exprs, grid, false);
                  });
    tiling.lanes = GpuArch::kWidestAccess;
    for (const Grid& grid : grids) tiling.lanes = lanes_of(grid, tiling.lanes, tiling.flat);
    const bool one_row = tiling.flat || !first.row;
    // Few threads with much to do are spread thinly, so that every multiprocessor gets some.
    const int64_t threads =
        !long_loops_in(first.body).empty() && first.size() < kFewThreads ? GpuArch::kWarp : kUsualBlockSize;
    tiling.width = (one_row ? threads : std::min<int64_t>(threads, 64)) * tiling.lanes;
    if (one_row) return fitted(tiling, first);
    // Without wide accesses, several rows a thread keep as many bytes in flight.
    if (tiling.lanes == 1 && work_in(first.body) * 4 <= kLargestThreadTile &&
        long_loops_in(first.body).empty())
      tiling.rows = 4;
    tiling.height = threads * tiling.lanes / fitted(tiling, first).width * tiling.rows;
    return fitted(tiling, first);
  }

  KernelPlan best_plan(const Member& host) {
    const std::vector<Member> outputs = outputs_with(host);
    std::vector<Grid> grids(outputs.size());
    std::ranges::transform(outputs, grids.begin(), &Member::grid);
    if (const std::optional<Contraction> contraction = contraction_of(host.grid)) {
      if (KernelPlan plan = plan_contraction(host, *contraction); !plan.members.empty()) return plan;
    }
    KernelPlan plain = start(outputs, plain_tiling(grids));
    KernelPlan best;
    for (const Tiling& tiling : shared_tilings(grids)) {
      KernelPlan plan = start(outputs, fitted(tiling, host.grid));
      if (plan.members.empty()) break;
      take_in_stages(plan, fitted(tiling, host.grid));
      copy_sources(plan);
      const bool complete = !plan.overflowed;
      if (best.members.empty() || plan.shared.size() > best.shared.size()) best = std::move(plan);
      if (complete) break;
    }
    plain.left_out = best.left_out;
    return best.shared.empty() ? plain : best;
  }

  // From large, which has the least halo, to small.
  static std::vector<Tiling> shared_tilings(const std::vector<Grid>& grids) {
    if (transposed_by(grids[0])) return {{32, 32, 4, 1}};
    int64_t lanes = 4;
    double work = 0;
    for (const Grid& grid : grids) {
      lanes = lanes_of(grid, lanes, false);
      work += work_in(grid.body) * grid.size() / static_cast<double>(grid.height() * grid.width());
    }
    if (!grids[0].row) return {{1, 1024, 1, lanes}, {1, 256, 1, lanes}};
    int64_t rows = 4;
    while (rows > 1 && work * static_cast<double>(rows * lanes) > kLargestThreadTile) rows /= 2;
    return {{32, 128, rows, lanes},
            {32, 64, std::min<int64_t>(rows, 2), lanes},
            {16, 64, 1, lanes},
            {16, 32, 1, lanes}};
  }

  // The outputs alone, tiled and joined. No members if that is refused.
  KernelPlan start(const std::vector<Member>& outputs, const Tiling& tiling) {
    const Member& host = outputs[0];
    KernelPlan plan{tile_directives(host.grid, tiling), outputs};
    const auto scaled = [](int64_t side, int64_t own, int64_t extent, int64_t host_extent) {
      const double ratio = static_cast<double>(extent) / static_cast<double>(host_extent);
      return ratio > 1.5 ? 2 * side : ratio < 0.67 ? std::max(side / 2, own) : side;
    };
    for (const Member& guest : std::span(outputs).subspan(1)) {
      Tiling own = tiling;
      own.height = scaled(tiling.height, tiling.rows, guest.grid.height(), host.grid.height());
      own.width = scaled(tiling.width, tiling.lanes, guest.grid.width(), host.grid.width());
      extend(plan.directives, tile_directives(guest.grid, own));
      plan.directives.push_back({Verb::GpuJoin, {guest.label(), host.label()}});
    }
    return attempt(plan.directives) ? plan : KernelPlan();
  }

  // Adds the directives to the plan if they are accepted, fit in shared memory, and pass `test`.
  bool try_adding(KernelPlan& plan, const Directives& more,
                  const std::function<bool(const LoopTree&)>& test = {}) {
    Directives all = plan.directives;
    extend(all, more);
    const std::optional<LoopTree> trial = attempt(all);
    if (!trial || (test && !test(*trial))) return false;
    if (shared_bytes_in(trial->body) > GpuArch::kPlainSharedBytes) {
      plan.overflowed = true;
      return false;
    }
    plan.directives = std::move(all);
    return true;
  }

  void take_in_stages(KernelPlan& plan, const Tiling& tiling) {
    const Member host = plan.members[0];
    const auto overhang = [](int64_t extent, int64_t side) {
      return static_cast<double>(ceil_div(extent, side) * side) / static_cast<double>(extent);
    };
    const double allowance = kMostHaloWork * overhang(host.grid.height(), tiling.height) *
                             overhang(host.grid.width(), tiling.width);
    for (const Nest* nest = host.nest; nest != nests_.data();) {
      nest--;
      const auto reads = [&](const Nest& other) {
        return &other != nest && other.use.loaded.contains(nest->buffer);
      };
      const auto is_member = [&](const Nest& other) {
        return std::ranges::count(plan.members, &other, &Member::nest) > 0;
      };
      if (!nest->buffer || std::ranges::none_of(nests_, reads) ||
          std::ranges::any_of(nests_, [&](const Nest& other) { return reads(other) && !is_member(other); }))
        continue;
      const std::string& stage = nest->node->loop.label;
      const std::optional<Member> producer = member_of(*nest);
      const auto recomputes_little = [&](const LoopTree& trial) {
        return work_of(trial, stage) <= allowance * work_of(tree_, stage);
      };
      // A long sum for each of a tile's few rows would leave most threads idle.
      const bool fills_block =
          producer && (long_loops_in(producer->grid.body).empty() || !producer->grid.row == !host.grid.row);
      if (fills_block && !contraction_of(producer->grid) &&
          try_adding(
              plan,
              producer_directives(*nest, producer->grid, block_loop_of(host.grid), 4, stages_near(*producer)),
              recomputes_little)) {
        plan.members.push_back(*producer);
        plan.shared.insert(nest->buffer->name);
      } else {
        plan.left_out.push_back(stage);
      }
    }
  }

  // The buffers that a member is likely to find in shared memory: stages', and those that it reads over and
  // over.
  static std::set<std::string> stages_near(const Member& member) {
    std::set<std::string> names;
    for (const Buffer* buffer : member.nest->use.loaded) {
      if (buffer->op == Op::Alloc) names.insert(buffer->name);
    }
    for (const Buffer* buffer : reread_by(member.grid)) names.insert(buffer->name);
    return names;
  }

  void copy_sources(KernelPlan& plan) {
    const std::string loop = block_loop_of(plan.members[0].grid);
    for (const Member& member : plan.members) {
      if (Buffer* source = transposed_by(member.grid)) copy_source(plan, member, *source, loop, true);
      for (Buffer* source : reread_by(member.grid)) copy_source(plan, member, *source, loop, false);
    }
  }

  // One that is read down its columns gets rows of an odd length, which start in different banks.
  void copy_source(KernelPlan& plan, const Member& reader, const Buffer& source, const std::string& loop,
                   bool by_columns) {
    if (plan.shared.contains(source.name)) return;
    const std::string name = "%" + new_loop_name(*reader.nest->node, source.name);
    Directives directives = {{Verb::Stage, {"%" + source.name, reader.label(), name}}};
    const std::optional<LoopTree> tree = attempt(directives);
    if (!tree) return;
    const std::vector<Nest> nests = nests_of(*tree);
    const auto nest =
        std::ranges::find(nests, name, [](const Nest& other) { return other.node->loop.label; });
    const std::optional<Member> copy = nest == nests.end() || !nest->buffer ? std::nullopt : member_of(*nest);
    if (!copy) return;
    extend(directives, producer_directives(*nest, copy->grid, loop, by_columns ? 1 : 4, {}));
    if (by_columns)
      directives.push_back({Verb::AlignStorage,
                            {name},
                            {static_cast<int64_t>(source.number_of(source.shape.size() - 1)), 11}});
    if (try_adding(plan, directives)) plan.shared.insert(name.substr(1));
  }

  KernelPlan plan_contraction(const Member& host, const Contraction& contraction) {
    const bool large = host.grid.size() >= 256.0 * 128 * 64;  // enough for all of a GPU, even in large tiles
    const Tiling tiling = fitted(large ? Tiling{128, 64, 8, 4} : Tiling{64, 64, 4, 4}, host.grid);
    KernelPlan plan{{}, {host}};
    if (!try_adding(plan, contraction_directives(host.grid, tiling, *contraction.sum))) return {};
    for (Buffer* operand : contraction.operands) {
      const auto crosses = [&](const Access& access) {
        return access.place->buffer == operand &&
               place_stride(access.place, host.grid.column->variable) != 1.0;
      };
      copy_source(plan, host, *operand, step_loop_of(host.grid),
                  std::ranges::any_of(host.grid.traffic(), crosses));
    }
    return plan;
  }

  Draft& draft_;
  LoopTree tree_;  // with nothing but inlining and borders
  std::vector<Nest> nests_;
  Conflicts conflicts_;
  Directives borders_;
  Directives planned_;
  std::set<std::string> done_;
  std::set<std::string> tried_inline_;
};

}  // namespace

void plan_kernels(Draft& draft, LoopTree tree) { KernelPlanner(draft, std::move(tree)).run(); }

}  // namespace uir
