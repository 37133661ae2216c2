// This is where a schedule's names become ids, and its directives become calls of the rewrites.
#include "passes/schedule/apply.h"

#include <utility>

#include "passes/finish/finish.h"
#include "passes/gpu/gpu.h"
#include "passes/schedule/loop_directives.h"
#include "passes/schedule/markers.h"
#include "passes/schedule/segments.h"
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
      if (directive.is_about_loops()) for_loops_[exprs_.loop(directive.subject())].push_back(&directive);
      if (directive.as<verb::GpuJoin>()) joins_.push_back(&directive);
      if (const auto* stage = directive.as<verb::Stage>()) add_stage(Duplicate::Copy, *stage);
      if (const auto* clone = directive.as<verb::Clone>()) add_stage(Duplicate::Clone, *clone);
      if (const auto* window = directive.as<verb::Separate>())
        separate(tree_, exprs_.loop(window->loop), new_stage(window->rows));
    });
    remove_dead_scratch(tree_.body);
    schedule_stage({});
    schedule_segments();
    each([&](const Directive& directive) {
      if (!applied_.contains(&directive)) refuse_if_idle(directive);
      lay_out(directive);
    });
  } catch (const Refusal& refused) {
    throw ScheduleError(*current_, refused);
  } catch (const MissingLoop& error) {
    reunite();
    throw ScheduleError(*current_, refusal_for(error, tree_));
  }

 private:
  void each(const std::function<void(const Directive&)>& visit) {
    for (const Directive& directive : directives_) visit(*(current_ = &directive));
  }

  // While a segment is being scheduled, it is the tree's body.
  void schedule_segments() {
    segments_ = joins_.empty() ? segments_of(tree_, placings_)
                               : std::vector<Segment>{{std::exchange(tree_.body, {}), tree_.stages}};
    for (in_hand_ = segments_.size(); in_hand_-- > 0;) {
      Segment& segment = segments_[in_hand_];
      std::swap(tree_.body, segment.body);
      for (auto stage = segment.stages.rbegin(); stage != segment.stages.rend(); ++stage)
        schedule_stage(*stage);
      BufferUse use = buffer_use(tree_.body);
      used_later_.merge(use.loaded);
      used_later_.merge(use.stored);
      size_later_ += size_of(tree_.body);
      std::swap(tree_.body, segment.body);
    }
    reunite();
  }

  void reunite() {
    if (in_hand_ < segments_.size()) std::swap(tree_.body, segments_[in_hand_].body);
    for (Segment& segment : std::exchange(segments_, {})) append(tree_.body, std::move(segment.body));
  }

  NamedBuffer buffer_named(const std::string& name, bool only_scratch = false) const {
    NamedBuffer named{name, {}};
    const auto consider = [&](const Buffer* buffer) {
      if (buffer && name.starts_with('%') && std::string_view(name).substr(1) == buffer->name)
        named.copies.insert(buffer);
    };
    for_each_node(tree_.body, [&](const Node& node) { consider(node.buffer); });
    if (only_scratch) return named;
    const BufferUse use = buffer_use(tree_.body);
    for (const std::set<Buffer*>* buffers : {&use.loaded, &use.stored})
      std::ranges::for_each(*buffers, consider);
    return named;
  }

  StageId new_stage(const std::string& name) const {
    const StageId made = exprs_.stage(name);
    const auto is_taken = [&](Id id) { return analysis_.program.spelling(id) == name; };
    if (std::ranges::any_of(analysis_.placement.order, is_taken) ||
        std::ranges::count(tree_.stages, made) > 0)
      throw refusal("the name {} is taken", name);
    return made;
  }

  void add_stage(Duplicate how, const auto& wish) {
    duplicate(tree_, how, buffer_named(wish.source), exprs_.loop(wish.consumer), new_stage(wish.copy));
  }

  LoopId existing_loop(const Directive& directive, const std::string& name) {
    current_ = &directive;
    const LoopId loop = exprs_.loop(name);
    const auto has_it = [&](const Block& body) {
      return any_node(body, [&](const Node& node) { return node.loop.id == loop && !node.is_stage(); });
    };
    if (!has_it(tree_.body) && std::ranges::none_of(segments_, has_it, &Segment::body)) {
      reunite();
      throw unknown_loop(tree_, name);
    }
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
      remove_dead_scratch(tree_.body, used_later_);
    if (placing.is_moved()) move(stage, placing);
    const auto blame = [&](const Directive& directive) { current_ = &directive; };
    const std::vector<const Directive*> applied =
        apply_to_loops({tree_, conflicts_, options_.relaxed_math, stage, size_later_}, for_loops_, blame);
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
    if (directive.is_about_loops()) throw unknown_loop(tree_, directive.subject());
    if (directive.as<verb::AlignRegion>())
      throw refusal("{} has no compute_at, and so no region", directive.subject());
    if (directive.as<verb::GpuJoin>()) throw refusal("there is no stage {}", directive.subject());
  }

  void lay_out(const Directive& directive) {
    if (directive.info().about != verb::Info::Layout) return;
    const NamedBuffer buffer = buffer_named(directive.subject(), !directive.as<verb::Stream>());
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
  DirectivesByLoop for_loops_;
  std::vector<const Directive*> joins_;
  const PassOptions& options_;
  std::map<std::string, Placing> placings_;
  Conflicts conflicts_;
  std::set<const Directive*> applied_;
  std::vector<Segment> segments_;
  size_t in_hand_ = 0;
  std::set<Buffer*> used_later_;  // by the segments after that one
  size_t size_later_ = 0;
  bool may_have_dead_scratch_ = false;
  const Directive* current_ = nullptr;  // the one to blame for a refusal
};

}  // namespace

void apply_schedule(LoopTree& tree, const Analysis& analysis, const Schedule& schedule,
                    const PassOptions& options) {
  Scheduler(tree, analysis, schedule, options).run();
}

}  // namespace uir
