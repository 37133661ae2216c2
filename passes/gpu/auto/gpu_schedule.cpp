// Kernels are planned from the last to the first. Each starts from an output and the other outputs of a like
// size, and takes in what stages it can (kernel_fusion.h). A stage that is left out is recomputed where it is
// used, if that is cheap, or gets its own kernel.
#include "passes/gpu/auto/gpu_schedule.h"

#include "passes/gpu/auto/kernel_fusion.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr int kTrialsForKernels = 424;
constexpr double kMostInlinedWork = 3;
constexpr size_t kMostOutputs = 8;
constexpr double kWorthKernel = 4096;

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
        borders_.emplace_back(verb::ComputeRoot{analysis.program.spelling(pad)});
    }
    std::optional<LoopTree> tree = borders_.empty() ? std::nullopt : draft_.attempt(borders_);
    tree ? void(tree_ = std::move(*tree)) : borders_.clear();
  }

  // With the borders that these directives do not place themselves.
  std::optional<LoopTree> attempt(Directives directives) {
    for (const Directive& border : borders_) {
      const auto places_it = [&](const Directive& other) {
        return (other.as<verb::ComputeAt>() || other.as<verb::Inline>()) &&
               other.subject() == border.subject();
      };
      if (std::ranges::none_of(directives, places_it)) directives.push_back(border);
    }
    return draft_.attempt(directives);
  }

  bool plan_last_kernel() {
    nests_ = nests_of(tree_);
    const auto last = std::find_if(nests_.rbegin(), nests_.rend(),
                                   [&](const Nest& nest) { return !done_.contains(nest.node->name()); });
    if (last == nests_.rend()) return false;
    const std::string label = last->node->name();
    const std::optional<Member> host = member_of(conflicts_, *last);
    if (std::ranges::count(borders_, label, [](const Directive& border) { return border.subject(); }) > 0) {
      std::erase_if(borders_,
                    [&](const Directive& border) { return border.subject() == label; });  // it stays inline
    } else if (!host || !fold_directives(*last->node, host->grid, draft_.options.relaxed_math).empty()) {
      plan_parts(only(*last->node), std::nullopt);
    } else {
      const auto try_out = [this](Directives directives) { return attempt(std::move(directives)); };
      const KernelPlan plan = fused_kernel({tree_, nests_, conflicts_, try_out}, outputs_with(*host));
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
        directives = tile_directives(*grid, plain_tiling(*tree_.exprs, {*grid}));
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
    const Directives inlining = {verb::Inline{stage}};
    std::optional<LoopTree> trial = attempt(inlining);
    double before = 0;  // of the stage and its readers
    Buffer* buffer =
        std::ranges::find(nests_, stage, [](const Nest& nest) { return nest.node->name(); })->buffer;
    for (const Nest& nest : nests_) before += nest.use.touches(buffer) ? work_in(only(*nest.node)) : 0;
    if (!trial || work_in(trial->body) - work_in(tree_.body) > (kMostInlinedWork - 1) * before) return false;
    std::erase_if(borders_, [&](const Directive& border) { return border.subject() == stage; });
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
          nest->node->is_stage() && !nest->buffer && !done_.contains(nest->node->name())
              ? member_of(conflicts_, *nest)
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
