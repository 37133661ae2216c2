#include "passes/gpu/auto/kernel_fusion.h"

#include "passes/gpu/auto/gpu_model.h"
#include "passes/gpu/auto/product_kernels.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kMostHaloWork = 1.7;        // of a stage, over what it does by itself
constexpr double kLargestThreadTile = 1500;  // operations
constexpr double kFewThreads = 32'768;

class KernelFuser {
 public:
  explicit KernelFuser(const FusionContext& context)
      : context_(context), tree_(context.tree), nests_(context.nests) {}

  KernelPlan best_plan(const std::vector<Member>& outputs) {
    const Member& host = outputs[0];
    std::vector<Grid> grids(outputs.size());
    std::ranges::transform(outputs, grids.begin(), &Member::grid);
    KernelPlan plain = start(outputs, plain_tiling(*tree_.exprs, grids));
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

 private:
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
    KernelPlan plan{tile_directives(host.grid, tiling),
                    fmt::format("tiles of {} x {}", tiling.height, tiling.width),
                    {},
                    outputs};
    for (const Member& output : outputs) plan.nests.push_back(output.nest);
    const auto scaled = [](int64_t side, int64_t own, int64_t extent, int64_t host_extent) {
      const double ratio = static_cast<double>(extent) / static_cast<double>(host_extent);
      return ratio > 1.5 ? 2 * side : ratio < 0.67 ? std::max(side / 2, own) : side;
    };
    for (const Member& guest : std::span(outputs).subspan(1)) {
      Tiling own = tiling;
      own.height = scaled(tiling.height, tiling.rows, guest.grid.height(), host.grid.height());
      own.width = scaled(tiling.width, tiling.lanes, guest.grid.width(), host.grid.width());
      extend(plan.directives, tile_directives(guest.grid, own));
      plan.directives.emplace_back(verb::GpuJoin{guest.label(), host.label()});
    }
    return context_.attempt(plan.nests, plan.directives) ? plan : KernelPlan();
  }

  // Adds the directives to the plan, and the nest if there is one, if they are accepted, fit in shared
  // memory, and pass `test`.
  bool try_adding(KernelPlan& plan, const Directives& more, const Nest* nest = nullptr,
                  const std::function<bool(const LoopTree&, double cycles)>& test = {}) {
    KernelPlan larger = plan;
    extend(larger.directives, more);
    if (nest) larger.nests.push_back(nest);
    const std::optional<LoopTree> trial = context_.attempt(larger.nests, larger.directives);
    if (!trial) return false;
    const GpuCost cost = gpu_cost(*trial->exprs, trial->body);
    if (test && !test(*trial, cost.cycles)) return false;
    if (cost.shared_bytes() > GpuArch::kPlainSharedBytes) {
      plan.overflowed = true;
      return false;
    }
    plan = std::move(larger);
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
      const std::string& stage = nest->node->name();
      const std::optional<Member> producer = member_of(context_.conflicts, *nest);
      const bool has_folds = producer && !long_loops_in(producer->grid.body).empty();
      const auto pays = [&](const LoopTree& trial, double cycles) {
        const std::optional<LoopTree> without =
            has_folds ? context_.attempt(plan.nests, plan.directives) : std::nullopt;
        if (without &&
            cycles > gpu_cost(*without->exprs, without->body).cycles + context_.cycles_alone(*nest))
          return false;
        return work_of(trial.body, trial.exprs->stage(stage)) <=
               allowance * work_of(tree_.body, tree_.exprs->stage(stage));
      };
      if (producer && !product_in(producer->grid.band) &&
          try_adding(
              plan,
              producer_directives(*nest, producer->grid, block_loop_of(host.grid), 4, stages_near(*producer)),
              nest, pays)) {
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
    for (const Member& member : std::vector(plan.members)) {
      if (Buffer* source = transposed_by(member.grid)) copy_source(plan, member, *source, loop, true);
      for (Buffer* source : reread_by(member.grid)) copy_source(plan, member, *source, loop, false);
    }
  }

  // One that is read down its columns gets rows of an odd length, which start in different banks.
  void copy_source(KernelPlan& plan, const Member& reader, const Buffer& source, const std::string& loop,
                   bool by_columns) {
    if (plan.shared.contains(source.name)) return;
    const std::string name = "%" + new_loop_name(*reader.nest->node, source.name);
    Directives directives = {verb::Stage{"%" + source.name, reader.label(), name}};
    const std::optional<LoopTree> tree = context_.attempt({reader.nest}, directives);
    if (!tree) return;
    const std::vector<Nest> nests = nests_of(*tree);
    const auto nest = std::ranges::find(nests, name, [](const Nest& other) { return other.node->name(); });
    const std::optional<Member> copy =
        nest == nests.end() || !nest->buffer ? std::nullopt : member_of(context_.conflicts, *nest);
    if (!copy) return;
    extend(directives, producer_directives(*nest, copy->grid, loop, by_columns ? 1 : 4, {}));
    if (by_columns)
      directives.emplace_back(
          verb::AlignStorage{name, static_cast<int64_t>(source.number_of(source.shape.size() - 1)), 11});
    if (try_adding(plan, directives)) plan.shared.insert(name.substr(1));
  }

  const FusionContext& context_;
  const LoopTree& tree_;
  const std::vector<Nest>& nests_;
};

}  // namespace

std::optional<Member> member_of(Conflicts& conflicts, const Nest& nest) {
  const Node& node = *nest.node;
  if (is_on_gpu(node) || (node.is_stage() && (node.body.size() != 1 || !node.body[0].is_loop())))
    return std::nullopt;
  const std::optional<Grid> grid = grid_from(conflicts, node.is_stage() ? node.body[0] : node);
  return grid ? std::optional(Member{&nest, *grid}) : std::nullopt;
}

Tiling plain_tiling(Exprs& exprs, const std::vector<Grid>& grids) {
  const Grid& first = grids[0];
  Tiling tiling;
  tiling.flat_channels = grids.size() == 1 && is_flat(exprs, first, true);
  tiling.flat = tiling.flat_channels || std::ranges::all_of(grids, [&](const Grid& grid) {
                  return grid.height() == first.height() && grid.width() == first.width() &&
                         is_flat(exprs, grid, false);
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
  if (tiling.lanes == 1 && work_in(first.body) * 4 <= kLargestThreadTile && long_loops_in(first.body).empty())
    tiling.rows = 4;
  tiling.height = threads * tiling.lanes / fitted(tiling, first).width * tiling.rows;
  return fitted(tiling, first);
}

KernelPlan fused_kernel(const FusionContext& context, const std::vector<Member>& outputs) {
  return KernelFuser(context).best_plan(outputs);
}

}  // namespace uir
