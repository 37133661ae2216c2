// Three decisions, in turn: which stages to recompute in registers, which to compute a few rows at a time
// inside their consumer, and then the loops of each nest. The first two are tried out on the real tree and
// measured there.
#include "passes/auto/auto_schedule.h"

#include <map>

#include "passes/auto/draft.h"
#include "passes/auto/nest_planner.h"
#include "passes/gpu/auto/gpu_schedule.h"
#include "passes/tree/measure.h"
#include "verifier/at_sizes.h"

namespace uir {
namespace {

constexpr size_t kLargestProgram = 20'000;  // past which planning takes too long, and no loop changes
constexpr int64_t kBeyondCaches = int64_t{64} << 20;
constexpr double kMostRecomputation = 1.4;
constexpr double kCacheTrip = 3;  // cycles for a vector to go out to the second-level cache and back

class AutoScheduler {
 public:
  AutoScheduler(Draft& draft, const PassOptions& options, const Knobs& knobs)
      : draft_(draft), options_(options), knobs_(knobs) {}

  void choose_inlining(LoopTree& tree) {
    std::vector<std::string> stages;  // by name, since each trial is a tree of its own
    stages.reserve(tree.stages.size());
    for (const StageId stage : tree.stages) stages.push_back(stage.name());
    for (size_t k = stages.size(); k-- > 0 && draft_.has_half_its_trials();) {
      const std::vector<Nest> nests = nests_of(tree);
      const auto producer =
          std::ranges::find(nests, stages[k], [](const Nest& nest) { return nest.node->name(); });
      if (producer == nests.end() || !producer->buffer ||
          producer->buffer->bytes() <= options_.target.l1_bytes)
        continue;
      std::set<std::string> unaffected;
      for (const Nest& nest : nests) {
        if (!nest.use.touches(producer->buffer)) unaffected.insert(nest.node->name());
      }
      const std::vector<Directive> inlining = {verb::Inline{stages[k]}};
      std::optional<LoopTree> trial = draft_.attempt(inlining);
      if (!trial || work_in(trial->body) > 4 * work_in(tree.body)) continue;
      const auto is_affected = [&](const Nest& nest) { return !unaffected.contains(nest.node->name()); };
      if (cost_of(*trial, is_affected) > (knobs_.recompute == true ? 1.5 : 1) * cost_of(tree, is_affected))
        continue;
      draft_.keep(inlining);
      tree = std::move(*trial);
    }
  }

  void place_stages(const LoopTree& tree) {
    const std::vector<Nest> nests = nests_of(tree);
    const BufferUse use = buffer_use(tree.body);
    const auto is_movable = [&](const Nest& nest) {
      return nest.buffer && knobs_.fusion != Knobs::Fusion::None &&
             nest.buffer->bytes() > options_.target.l2_bytes / 4;
    };
    std::map<size_t, NestPlan> hosts;
    std::vector<size_t> host_of(nests.size());
    for (size_t k = nests.size(); k-- > 0;) {
      const Nest& nest = nests[k];
      std::set<size_t> readers;
      for (size_t later = k + 1; is_movable(nest) && later < nests.size(); later++) {
        if (nests[later].use.loaded.contains(nest.buffer)) readers.insert(host_of[later]);
      }
      if (readers.size() == 1 && try_placing(tree, nest, hosts[*readers.begin()])) {
        host_of[k] = *readers.begin();
        draft_.keep(plan(tree, *nest.node, Role::Producer).directives);
        continue;
      }
      NestPlan own = plan(tree, *nest.node, Role::Alone);
      const auto feeds_it = [&](const Nest& other) {
        return is_movable(other) && nest.use.loaded.contains(other.buffer) && &other != &nest;
      };
      const bool has_panels = std::ranges::any_of(own.directives, &Directive::as<verb::Stage>);
      if (!has_panels && std::ranges::any_of(nests, feeds_it)) own = plan(tree, *nest.node, Role::Consumer);
      draft_.keep(own.directives);
      if (own.fills_lines) choose_streaming(tree, use, nest);
      hosts[host_of[k] = k] = std::move(own);
    }
  }

 private:
  NestPlan plan(const LoopTree& tree, const Node& nest, Role role) {
    return plan_nest({*tree.exprs, conflicts_, options_, knobs_}, nest, role);
  }

  // The cost of the nests that pass `test`. Only one that fills no buffer is sure to get a tile of several
  // rows.
  double cost_of(const LoopTree& tree, const std::function<bool(const Nest&)>& test) {
    double cost = 0;
    for (const Nest& nest : nests_of(tree)) {
      if (!test(nest)) continue;
      cost += plan(tree, *nest.node, nest.buffer ? Role::Producer : Role::Consumer).cost;
      if (nest.buffer)
        cost += kCacheTrip * static_cast<double>(nest.buffer->bytes()) / options_.target.vector_bytes;
    }
    return cost;
  }

  // A stage joins the nest that holds all its readers, if that recomputes little and keeps what it makes in
  // the cache.
  bool try_placing(const LoopTree& tree, const Nest& nest, const NestPlan& host) {
    const std::string& stage = nest.node->name();
    const bool slides = !host.rows.empty() && knobs_.fusion == Knobs::Fusion::Slide;
    if (!slides && host.strip.empty()) return false;
    std::vector<Directive> placing = {verb::ComputeAt{stage, slides ? host.rows : host.strip}};
    if (slides)
      placing.push_back(host.strip.empty() ? Directive(verb::StoreRoot{stage})
                                           : Directive(verb::StoreAt{stage, host.strip}));
    const std::optional<LoopTree> trial = draft_.attempt(placing);
    const auto is_large = [&](const Node& node) {
      return node.buffer && node.buffer->stage == trial->exprs->stage(stage) &&
             2 * node.buffer->bytes() > nest.buffer->bytes();
    };
    if (!trial || any_node(trial->body, is_large) ||
        work_of(*trial, stage) > kMostRecomputation * work_of(tree, stage))
      return false;
    draft_.keep(placing);
    if (const Shape shape = nest.buffer->shape.typical();
        shape.size() > 1 && shape.back() >= 128) {  // so that each row starts a cache line
      draft_.keep({verb::AlignStorage{stage, static_cast<int64_t>(nest.buffer->number_of(shape.size() - 1)),
                                      64 / bytes_of(nest.buffer->dtype)}});
    }
    return true;
  }

  // An output that is far larger than the caches would only push the inputs out of them.
  void choose_streaming(const LoopTree& tree, const BufferUse& use, const Nest& nest) {
    for (Buffer* param : tree.params) {
      if (!nest.use.stored.contains(param) || use.loaded.contains(param) || param->shape.empty()) continue;
      const bool aligned =
          param->shape.back().typical() * bytes_of(param->dtype) % 64 == 0 || param->shape.size() == 1;
      const bool pays = aligned && bytes_of(param->dtype) >= 4 && param->bytes() > kBeyondCaches;
      if (knobs_.stream.value_or(pays)) draft_.keep({verb::Stream{"%" + param->name}});
    }
  }

  Draft& draft_;
  const PassOptions& options_;
  const Knobs& knobs_;

  Conflicts conflicts_;
};

}  // namespace

Schedule automatic_schedule(const Analysis& analysis, const PassOptions& options, const Knobs& knobs) {
  Draft draft(analysis, options);
  if (!analysis.free_sizes.empty()) {  // the plan is that for the typical sizes, as far as it holds for all
    const Analysis typical = at_typical_sizes(analysis);
    Knobs general = knobs;
    general.other_sizes = true;
    const Schedule usual = automatic_schedule(typical, options, knobs);
    const Schedule finer = automatic_schedule(typical, options, general);
    // Short strips can make it too dear to compute a stage within them.
    const auto placings = [](const Schedule& schedule) {
      return std::ranges::count_if(schedule.directives, &Directive::as<verb::ComputeAt>);
    };
    draft.keep((placings(finer) < placings(usual) ? usual : finer).directives);
    return draft.finished();
  }
  LoopTree tree = draft.arranged();
  if (size_of(tree.body) > kLargestProgram) return {};
  if (options.gpu) {
    // A thread's registers share work as a CPU's do, so the same model says what to recompute.
    const PassOptions thread = {{"thread", 16, 64}, options.relaxed_math};
    AutoScheduler(draft, thread, knobs).choose_inlining(tree);
    plan_kernels(draft, std::move(tree));
  } else {
    AutoScheduler scheduler(draft, options, knobs);
    if (knobs.recompute != false) scheduler.choose_inlining(tree);
    scheduler.place_stages(tree);
  }
  return draft.finished();
}

}  // namespace uir
