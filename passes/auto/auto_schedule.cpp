// Three decisions, in turn: which stages to recompute in registers, which to compute a few rows at a time
// inside their consumer, and then the loops of each nest. The first two are tried out on the real tree and
// measured there.
#include "passes/auto/auto_schedule.h"

#include <map>

#include "passes/auto/nest_planner.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr size_t kLargestProgram =
    20'000;  // past which planning would take too long, and the loops stay as they are
constexpr int kMostTrials = 48;
constexpr int64_t kBeyondCaches = int64_t{64} << 20;
constexpr double kMostRecomputation = 1.4;
constexpr double kCacheTrip = 3;  // cycles for a vector to go out to the second-level cache and back

// An outermost nest, with the stage's buffer that it fills, if any.
struct Nest {
  const Node* node;
  Buffer* buffer;
  BufferUse use;
};

std::vector<Nest> nests_of(const LoopTree& tree) {
  std::vector<Nest> nests;
  for (size_t k = 0; k < tree.body.size(); k++) {
    const Node& node = tree.body[k];
    if (!node.is_loop()) continue;
    Buffer* buffer = k > 0 && node.is_stage() ? tree.body[k - 1].buffer : nullptr;
    nests.push_back(
        {&node, buffer && "%" + buffer->name == node.loop.label && !buffer->shape.empty() ? buffer : nullptr,
         buffer_use(only(node))});
  }
  return nests;
}

int64_t bytes_in(const Buffer& buffer) { return element_count(buffer.shape) * bytes_of(buffer.dtype); }

double work_of(const LoopTree& tree, const std::string& stage) {
  double work = 0;
  for_each_execution(tree.body, stage,
                     [&](const Node& statement, const std::vector<const Node*>& /*loops*/, double times) {
                       work += times * (operations_in(statement) + 1);
                     });
  return work;
}

class AutoScheduler {
 public:
  AutoScheduler(const Analysis& analysis, const PassOptions& options, const Knobs& knobs)
      : analysis_(analysis), options_(options), knobs_(knobs) {}

  Schedule run() {
    LoopTree tree = arrange_loops(analysis_, schedule_, options_);
    if (size_of(tree.body) > kLargestProgram) return {};
    if (knobs_.recompute != false) choose_inlining(tree);
    place_stages(tree);
    drop_refused();
    return std::move(schedule_);
  }

 private:
  NestPlan plan(const LoopTree& tree, const Node& nest, Role role) {
    return plan_nest({*tree.exprs, conflicts_, options_, knobs_}, nest, role);
  }

  std::optional<LoopTree> attempt(const std::vector<Directive>& more) {
    if (--trials_left_ < 0) return std::nullopt;
    Schedule trial = schedule_;
    trial.directives.insert(trial.directives.end(), more.begin(), more.end());
    try {
      return arrange_loops(analysis_, trial, options_);
    } catch (const ScheduleError&) {
      return std::nullopt;
    }
  }

  void keep(const std::vector<Directive>& more) {
    for (const Directive& directive : more) {
      const auto is_same = [&](const Directive& other) {
        return other.verb == directive.verb && other.names == directive.names && other.part == directive.part;
      };
      if (std::ranges::none_of(schedule_.directives, is_same)) schedule_.directives.push_back(directive);
    }
  }

  // The cost of the nests that pass `test`. Only one that fills no buffer is sure to get a tile of several
  // rows.
  double cost_of(const LoopTree& tree, const std::function<bool(const Nest&)>& test) {
    double cost = 0;
    for (const Nest& nest : nests_of(tree)) {
      if (!test(nest)) continue;
      cost += plan(tree, *nest.node, nest.buffer ? Role::Producer : Role::Consumer).cost;
      if (nest.buffer)
        cost += kCacheTrip * static_cast<double>(bytes_in(*nest.buffer)) / options_.target.vector_bytes;
    }
    return cost;
  }

  void choose_inlining(LoopTree& tree) {
    const std::vector<std::string> stages = tree.stages;
    for (size_t k = stages.size(); k-- > 0 && trials_left_ > kMostTrials / 2;) {
      const std::vector<Nest> nests = nests_of(tree);
      const auto producer =
          std::ranges::find(nests, stages[k], [](const Nest& nest) { return nest.node->loop.label; });
      if (producer == nests.end() || !producer->buffer ||
          bytes_in(*producer->buffer) <= options_.target.l1_bytes)
        continue;
      std::set<std::string> unaffected;
      for (const Nest& nest : nests) {
        if (!nest.use.touches(producer->buffer)) unaffected.insert(nest.node->loop.label);
      }
      const std::vector<Directive> inlining = {{Verb::Inline, {stages[k]}}};
      std::optional<LoopTree> trial = attempt(inlining);
      if (!trial || work_in(trial->body) > 4 * work_in(tree.body)) continue;
      const auto is_affected = [&](const Nest& nest) { return !unaffected.contains(nest.node->loop.label); };
      if (cost_of(*trial, is_affected) > (knobs_.recompute == true ? 1.5 : 1) * cost_of(tree, is_affected))
        continue;
      keep(inlining);
      tree = std::move(*trial);
    }
  }

  // A stage joins the nest that holds all its readers, if that recomputes little and keeps what it makes in
  // the cache.
  bool try_placing(const LoopTree& tree, const Nest& nest, const NestPlan& host) {
    const std::string& stage = nest.node->loop.label;
    const bool slides = !host.rows.empty() && knobs_.fusion == Knobs::Fusion::Slide;
    if (!slides && host.strip.empty()) return false;
    std::vector<Directive> placing = {{Verb::ComputeAt, {stage, slides ? host.rows : host.strip}}};
    if (slides)
      placing.push_back(host.strip.empty() ? Directive{Verb::StoreRoot, {stage}}
                                           : Directive{Verb::StoreAt, {stage, host.strip}});
    const std::optional<LoopTree> trial = attempt(placing);
    const auto is_large = [&](const Node& node) {
      return node.buffer && node.buffer->name == nest.buffer->name &&
             2 * bytes_in(*node.buffer) > bytes_in(*nest.buffer);
    };
    if (!trial || any_node(trial->body, is_large) ||
        work_of(*trial, stage) > kMostRecomputation * work_of(tree, stage))
      return false;
    keep(placing);
    if (const Shape& shape = nest.buffer->shape;
        shape.size() > 1 && shape.back() >= 128) {  // so that each row starts a cache line
      keep({{Verb::AlignStorage,
             {stage},
             {static_cast<int64_t>(nest.buffer->number_of(shape.size() - 1)),
              64 / bytes_of(nest.buffer->dtype)}}});
    }
    return true;
  }

  void place_stages(const LoopTree& tree) {
    const std::vector<Nest> nests = nests_of(tree);
    const auto is_movable = [&](const Nest& nest) {
      return nest.buffer && knobs_.fusion != Knobs::Fusion::None &&
             bytes_in(*nest.buffer) > options_.target.l2_bytes / 4;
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
        keep(plan(tree, *nest.node, Role::Producer).directives);
        continue;
      }
      NestPlan own = plan(tree, *nest.node, Role::Alone);
      const auto feeds_it = [&](const Nest& other) {
        return is_movable(other) && nest.use.loaded.contains(other.buffer) && &other != &nest;
      };
      const bool has_panels = std::ranges::count(own.directives, Verb::Stage, &Directive::verb) > 0;
      if (!has_panels && std::ranges::any_of(nests, feeds_it)) own = plan(tree, *nest.node, Role::Consumer);
      keep(own.directives);
      if (own.fills_lines) choose_streaming(tree, nest);
      hosts[host_of[k] = k] = std::move(own);
    }
  }

  // An output that is far larger than the caches would only push the inputs out of them.
  void choose_streaming(const LoopTree& tree, const Nest& nest) {
    const BufferUse use = buffer_use(tree.body);
    for (Buffer* param : tree.params) {
      if (!nest.use.stored.contains(param) || use.loaded.contains(param) || param->shape.empty()) continue;
      const bool aligned = param->shape.back() * bytes_of(param->dtype) % 64 == 0 || param->shape.size() == 1;
      const bool pays = aligned && bytes_of(param->dtype) >= 4 && bytes_in(*param) > kBeyondCaches;
      if (knobs_.stream.value_or(pays)) keep({{Verb::Stream, {"%" + param->name}}});
    }
  }

  // The planner judges each nest by itself, so now and then a directive is refused in the company of the
  // others.
  void drop_refused() {
    std::vector<Directive>& directives = schedule_.directives;
    for (int tries = 0; tries < kMostTrials; tries++) {
      for (size_t k = 0; k < directives.size(); k++) directives[k].where.line = static_cast<uint32_t>(k);
      try {
        arrange_loops(analysis_, schedule_, options_);
        return;
      } catch (const ScheduleError& error) {
        directives.erase(directives.begin() + error.diagnostic.where.line);
      }
    }
    directives.clear();
  }

  const Analysis& analysis_;
  const PassOptions& options_;
  const Knobs& knobs_;
  Schedule schedule_;
  Conflicts conflicts_;
  int trials_left_ = kMostTrials;
};

}  // namespace

Schedule automatic_schedule(const Analysis& analysis, const PassOptions& options, const Knobs& knobs) {
  return AutoScheduler(analysis, options, knobs).run();
}

}  // namespace uir
