// This is where a schedule's names become ids, and its directives become calls of the rewrites.
#include "passes/schedule/apply.h"

#include <utility>

#include "passes/finish/finish.h"
#include "passes/gpu/gpu.h"
#include "passes/schedule/loop_directives.h"
#include "passes/schedule/markers.h"
#include "passes/stages/stages.h"

namespace uir {
namespace {

class Scheduler {
 public:
  Scheduler(LoopTree& tree, const Analysis& analysis, const Schedule& schedule, const PassOptions& options)
      : tree_(tree),
        exprs_(*tree.exprs),
        analysis_(analysis),
        directives_(schedule.directives),
        options_(options),
        placings_(placings_in(schedule)) {}

  void run() try {
    each([&](const Directive& directive) {
      if (directive.is_about_loops()) for_loops_.push_back({exprs_.loop(directive.subject()), &directive});
      if (directive.as<verb::GpuJoin>()) joins_.push_back(&directive);
      if (const auto* stage = directive.as<verb::Stage>()) add_stage(Duplicate::Copy, *stage);
      if (const auto* clone = directive.as<verb::Clone>()) add_stage(Duplicate::Clone, *clone);
    });
    schedule_stage({});
    for (size_t k = tree_.stages.size(); k-- > 0;) schedule_stage(tree_.stages[k]);
    each([&](const Directive& directive) {
      if (!applied_.contains(&directive)) refuse_if_idle(directive);
      lay_out(directive);
    });
  } catch (const Refusal& refused) {
    throw ScheduleError(*current_, refused);
  }

 private:
  void each(const std::function<void(const Directive&)>& visit) {
    for (const Directive& directive : directives_) visit(*(current_ = &directive));
  }

  NamedBuffer buffer_named(const std::string& name) const {
    const BufferUse use = buffer_use(tree_.body);
    NamedBuffer named{name, {}};
    for (const std::set<Buffer*>* buffers : {&use.loaded, &use.stored, &use.allocated}) {
      for (const Buffer* buffer : *buffers) {
        if ("%" + buffer->name == name) named.copies.insert(buffer);
      }
    }
    return named;
  }

  void add_stage(Duplicate how, const auto& wish) {
    const StageId made = exprs_.stage(wish.copy);
    const auto is_taken = [&](Id id) { return analysis_.program.spelling(id) == wish.copy; };
    if (std::ranges::any_of(analysis_.placement.order, is_taken) ||
        std::ranges::count(tree_.stages, made) > 0)
      throw refusal("the name {} is taken", wish.copy);
    duplicate(tree_, how, buffer_named(wish.source), exprs_.loop(wish.consumer), made);
  }

  LoopId existing_loop(const Directive& directive, const std::string& name) {
    current_ = &directive;
    const LoopId loop = exprs_.loop(name);
    if (!any_node(tree_.body, [&](const Node& node) { return node.loop.id == loop && !node.is_stage(); }))
      refuse_unknown_loop(tree_, name);
    return loop;
  }

  void move(StageId stage, const Placing& placing) {
    std::optional<LoopId> stored_at;
    if (placing.stored) {
      const auto* inside = placing.stored->as<verb::StoreAt>();
      stored_at = inside ? existing_loop(*placing.stored, inside->loop) : LoopId();
    }
    const LoopId loop = existing_loop(*placing.computed, placing.computed->as<verb::ComputeAt>()->loop);
    std::vector<RegionAlignment> alignments;
    for (const Directive& directive : directives_) {
      const auto* wish = directive.as<verb::AlignRegion>();
      if (!wish || exprs_.stage(wish->value) != stage) continue;
      alignments.push_back({wish->axis, wish->multiple, wish->offset});
      applied_.insert(&directive);
    }
    if (options_.marks_moved_stages) add_marker(tree_, stage);
    compute_at(tree_, stage, loop, stored_at, alignments);
  }

  void schedule_stage(StageId stage) {
    const Placing placing = placings_[stage.name()];
    // Moving a stage needs to know its true readers, and may leave others with none.
    if (std::exchange(may_have_dead_scratch_, placing.is_moved()) || placing.is_moved())
      remove_dead_scratch(tree_.body);
    if (placing.is_moved()) move(stage, placing);
    const auto blame = [&](const Directive& directive) { current_ = &directive; };
    const std::vector<const Directive*> applied =
        apply_to_loops({tree_, conflicts_, options_.relaxed_math, stage}, for_loops_, blame);
    applied_.insert(applied.begin(), applied.end());
    for (const Directive* directive : joins_) {
      const auto* join = directive->as<verb::GpuJoin>();
      if (exprs_.stage(join->guest) != stage) continue;
      current_ = directive;
      join_kernels(exprs_, tree_.body, exprs_.loop(join->guest), exprs_.loop(join->host));
      applied_.insert(directive);
    }
  }

  void refuse_if_idle(const Directive& directive) const {
    if (directive.is_about_loops()) refuse_unknown_loop(tree_, directive.subject());
    if (directive.as<verb::AlignRegion>())
      throw refusal("{} has no compute_at, and so no region", directive.subject());
    if (directive.as<verb::GpuJoin>()) throw refusal("there is no stage {}", directive.subject());
  }

  void lay_out(const Directive& directive) {
    if (directive.info().about != verb::Info::Layout) return;
    const NamedBuffer buffer = buffer_named(directive.subject());
    if (const auto* order = directive.as<verb::ReorderStorage>()) reorder_storage(tree_, buffer, order->axes);
    if (const auto* rows = directive.as<verb::AlignStorage>())
      align_storage(tree_, buffer, rows->axis, rows->multiple);
    if (const auto* panels = directive.as<verb::SplitStorage>())
      split_storage(tree_, buffer, panels->axis, panels->width);
    if (directive.as<verb::Stream>()) stream(tree_, buffer);
  }

  LoopTree& tree_;
  Exprs& exprs_;
  const Analysis& analysis_;
  const std::vector<Directive>& directives_;
  std::vector<LoopDirective> for_loops_;
  std::vector<const Directive*> joins_;
  const PassOptions& options_;
  std::map<std::string, Placing> placings_;
  Conflicts conflicts_;
  std::set<const Directive*> applied_;
  bool may_have_dead_scratch_ = true;
  const Directive* current_ = nullptr;  // the one to blame for a refusal
};

}  // namespace

void apply_schedule(LoopTree& tree, const Analysis& analysis, const Schedule& schedule,
                    const PassOptions& options) {
  Scheduler(tree, analysis, schedule, options).run();
}

}  // namespace uir
