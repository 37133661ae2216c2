#include "tests/random/schedules.h"

#include <fmt/core.h>

#include "passes/pipeline.h"
#include "passes/tree/walk.h"

namespace uir::testing {
namespace {

class ScheduleWriter {
 public:
  ScheduleWriter(Random& random, const Analysis& analysis, const PassOptions& options, DirectiveCount& count)
      : random_(random), analysis_(analysis), options_(options), count_(count), tree_(arranged({})) {}

  Schedule run() {
    for (Id id : analysis_.placement.order) {
      const bool computed = analysis_.facts[id].category == Category::Value && !analysis_.is_scalar(id) &&
                            analysis_[id].op != Op::Const;
      if (computed && random_.one_in(analysis_[id].op == Op::Reduce ? 3 : 25))
        attempt({random_.one_in(4) ? Directive(verb::Inline{"%" + analysis_[id].name})
                                   : verb::ComputeRoot{"%" + analysis_[id].name}});
    }
    if (random_.one_in(4)) duplicate();
    std::vector<std::string> stages;
    stages.reserve(tree_.stages.size() + 1);
    for (const StageId stage : tree_.stages) stages.push_back(stage.name());
    stages.emplace_back();
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
      if (!random_.one_in(5)) place(*stage);
      for (int64_t count = random_.between(0, 4); count > 0; count--) change_loops(*stage);
      if (random_.one_in(6)) lay_out(*stage);
    }
    if (random_.one_in(8)) attempt({verb::Stream{"%" + tree_.params.back()->name}});
    return schedule_;
  }

 private:
  LoopTree arranged(const Schedule& schedule) const {
    return loops_after(Phase::Arrange, analysis_, &schedule, options_);
  }

  void attempt(const std::vector<Directive>& directives) {
    Schedule trial = schedule_;
    for (const Directive& directive : directives) {
      const auto is_replaced = [&](const Directive& old) {
        return old.as<verb::ComputeRoot>() && directive.as<verb::ComputeAt>() &&
               old.subject() == directive.subject();
      };
      std::erase_if(trial.directives, is_replaced);
      trial.directives.push_back(directive);
    }
    try {
      Diagnostics diagnostics;
      tree_ = arranged(parse_schedule(schedule_text(trial), diagnostics));
      if (diagnostics.error_count() > 0)
        throw std::logic_error("a schedule does not read back: " + diagnostics.all()[0].message);
      schedule_ = trial;
      count_.accepted++;
    } catch (const ScheduleError& error) {
      if (error.diagnostic.message.empty() || error.diagnostic.where.line == 0)
        throw std::logic_error("a refusal has no reason or no line");
      count_.refused++;
    }
  }

  std::string fresh() { return fmt::format("n{}", names_++); }

  void duplicate() {
    if (tree_.stages.empty()) return;
    const std::string consumer = random_.pick(tree_.stages).name();
    for (const Access& access : accesses_in(tree_.body)) {
      if (access.is_store || access.place->operands.empty() || access.loops.empty() ||
          access.loops[0]->name() != consumer)
        continue;
      const bool clones = access.place->buffer->op == Op::Alloc && random_.one_in(2);
      const std::string source = "%" + access.place->buffer->name;
      const std::string copy = "%" + fresh();
      return attempt(
          {clones ? Directive(verb::Clone{source, consumer, copy}) : verb::Stage{source, consumer, copy}});
    }
  }

  // At a loop around the stage's first reader.
  void place(const std::string& stage) {
    for (const Access& access : accesses_in(tree_.body)) {
      if (access.is_store || "%" + access.place->buffer->name != stage ||
          std::ranges::any_of(access.loops, [&](const Node* loop) { return loop->name() == stage; }))
        continue;
      std::vector<std::string> loops;
      for (const Node* loop : access.loops) {
        if (!loop->is_stage() && loop->loop.id && loops.size() < 4) loops.push_back(loop->name());
      }
      if (loops.empty()) return;
      const int64_t at = random_.between(0, random_.between(0, std::ssize(loops) - 1));
      std::vector<Directive> directives = {verb::ComputeAt{stage, loops[at]}};
      if (!random_.one_in(3))
        directives.push_back(at == 0 || random_.one_in(3)
                                 ? Directive(verb::StoreRoot{stage})
                                 : Directive(verb::StoreAt{stage, loops[random_.between(0, at - 1)]}));
      if (random_.one_in(4))
        directives.emplace_back(verb::AlignRegion{stage, random_.between(0, 1), 4, random_.between(0, 3)});
      return attempt(directives);
    }
  }

  void change_loops(const std::string& stage) {
    std::vector<std::string> loops;
    for_each_node(tree_.body, [&](const Node& node) {
      if (!node.is_stage() && node.loop.stage.name() == stage && node.loop.id &&
          std::ranges::count(loops, node.name()) == 0)
        loops.push_back(node.name());
    });
    if (loops.empty()) return;
    const size_t k = random_.between(0, std::ssize(loops) - 1);
    const std::string& loop = loops[k];
    const std::string& next = loops[(k + 1) % loops.size()];
    const int64_t factor = random_.pick(std::array{2, 3, 4, 4, 6, 8});
    const auto tail = static_cast<Tail>(random_.between(0, 3));
    const std::optional<Part> part =
        random_.one_in(10) ? std::optional(static_cast<Part>(random_.between(0, 2))) : std::nullopt;
    switch (random_.between(0, 15)) {
      case 0: return attempt({verb::Tile{loop, next, fresh(), fresh(), fresh(), fresh(), factor, 4, tail}});
      case 1:
      case 2: return attempt({{verb::Reorder{{next, random_.one_in(3) ? random_.pick(loops) : loop}}, part}});
      case 3: return attempt({verb::Fuse{loop, next, fresh()}});
      case 4: return attempt({{verb::Unroll{loop, random_.between(2, 3), tail}, part}});
      case 5: return attempt({{verb::Vectorize{loop}, part}});
      case 6: return attempt({{verb::Vectorize{loop, random_.pick(std::array{2, 4, 8, 16}), tail}, part}});
      case 7:
        return attempt({verb::Parallel{loop, random_.one_in(2) ? std::optional(factor) : std::nullopt}});
      case 8: return attempt({verb::Rfactor{loop}});
      case 9: return attempt({verb::ComputeWith{loop, random_.pick(loops)}});
      case 10: return attempt({verb::GpuBlocks{{loop}}});
      case 11: return attempt({verb::GpuThreads{{loop}}});
      case 12:
        if (random_.one_in(2)) {
          return attempt({random_.pick(std::vector<Directive>{verb::GpuRows{loop}, verb::GpuScan{loop, 16},
                                                              verb::GpuAtomic{loop}, verb::GpuSort{loop},
                                                              verb::GpuShare{loop}, verb::GpuMatrix{loop}})});
        }
        return attempt({verb::GpuFold{loop, random_.one_in(2) ? std::optional<int64_t>(2) : std::nullopt}});
      case 13:
        attempt({verb::Partition{loop, factor}});
        attempt({verb::Separate{loop, "%" + fresh()}});
        attempt({verb::Pair{loop}});
        attempt({verb::Pack{loop}});
        [[fallthrough]];
      default: return attempt({{verb::Split{loop, fresh(), fresh(), factor, tail}, part}});
    }
  }

  void lay_out(const std::string& stage) {
    if (stage.empty()) return;
    switch (random_.between(0, 2)) {
      case 0: return attempt({verb::ReorderStorage{stage, {1, 0}}});
      case 1: return attempt({verb::AlignStorage{stage, 1, random_.between(2, 8)}});
      default: return attempt({verb::SplitStorage{stage, 1, random_.between(2, 8)}});
    }
  }

  Random& random_;
  const Analysis& analysis_;
  const PassOptions& options_;
  DirectiveCount& count_;
  LoopTree tree_;
  Schedule schedule_;
  int names_ = 0;
};

}  // namespace

Schedule random_schedule(Random& random, const Analysis& analysis, const PassOptions& options,
                         DirectiveCount& count) {
  return ScheduleWriter(random, analysis, options, count).run();
}

}  // namespace uir::testing
