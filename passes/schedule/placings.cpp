#include "passes/schedule/placings.h"

#include "passes/lower/storage_plan.h"
#include "text/strings.h"

namespace uir {
namespace {

Id value_placed_by(const Analysis& analysis, const Directive& directive) {
  const std::string& name = directive.subject();
  std::vector<std::string_view> names;
  for (Id id : analysis.placement.order) {
    if (analysis[id].name != std::string_view(name).substr(1)) {
      names.push_back(analysis[id].name);
      continue;
    }
    if (analysis.facts[id].category == Category::Value && !analysis.is_scalar(id) &&
        analysis[id].op != Op::Const)
      return id;
    throw ScheduleError(
        directive, refusal("{} is not a computed value with a shape, so it has no stage to place", name));
  }
  const std::optional<std::string> guess = did_you_mean(std::string_view(name).substr(1), names, "%");
  throw ScheduleError(directive,
                      Refusal("the program needs no value " + excerpt(name),
                              guess ? std::vector{"help: " + *guess} : std::vector<std::string>()));
}

Refusal why_not(const Analysis& analysis, Id value, bool stored) {
  const std::string name = analysis.program.spelling(value);
  if (stored) return refusal("{} has too many elements for a buffer", name);
  const Op op = analysis[value].op;
  return refusal("{} cannot be inlined: {}", name,
                 op == Op::Load                        ? "its buffer is overwritten before its last use"
                 : op == Op::Scan || op == Op::Scatter ? "its elements are not computed one by one"
                                                       : "the code would grow too large");
}

}  // namespace

std::map<std::string, Placing> placings_in(const Schedule& schedule) {
  std::map<std::string, Placing> placings;
  for (const Directive& directive : schedule.directives) {
    const bool stores = directive.as<verb::StoreAt>() || directive.as<verb::StoreRoot>();
    if (!stores && !directive.as<verb::Inline>() && !directive.as<verb::ComputeRoot>() &&
        !directive.as<verb::ComputeAt>())
      continue;
    Placing& placing = placings[directive.subject()];
    if (const Directive* first = std::exchange(stores ? placing.stored : placing.computed, &directive))
      throw ScheduleError(directive, refusal("{} is placed twice; line {} did so first", directive.subject(),
                                             first->where.line));
  }
  return placings;
}

LowerOptions lowering_for(const Analysis& analysis, const Schedule& schedule, ReduceStyle reduce) {
  std::set<std::string> made;
  for (const Directive& directive : schedule.directives) {
    if (const auto* stage = directive.as<verb::Stage>()) made.insert(stage->copy);
    if (const auto* clone = directive.as<verb::Clone>()) made.insert(clone->copy);
    if (const auto* separate = directive.as<verb::Separate>()) made.insert(separate->rows);
  }
  LowerOptions lowering{reduce};
  const std::map<std::string, Placing> placings = placings_in(schedule);
  for (const auto& [name, placing] : placings) {
    if (placing.stored && !placing.is_moved() &&
        (placing.is_inlined() || placing.stored->as<verb::StoreAt>()))
      throw ScheduleError(*placing.stored, refusal("{} needs a compute_at to be stored there", name));
    if (made.contains(name) && placing.is_inlined())
      throw ScheduleError(placing.either(),
                          refusal("{} is made by the schedule, and cannot be inlined", name));
    if (!made.contains(name))
      lowering.stored[value_placed_by(analysis, placing.either())] = !placing.is_inlined();
  }
  if (lowering.stored.empty()) return lowering;
  const StoragePlan plan = plan_storage(analysis, lowering);
  for (const auto& [id, stored] : lowering.stored) {
    if (plan.stored[id] != stored)
      throw ScheduleError(placings.at(analysis.program.spelling(id)).either(), why_not(analysis, id, stored));
  }
  return lowering;
}

}  // namespace uir
