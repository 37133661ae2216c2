// The questions that a pass may put to the graph's analyses.
#include "api/state/state.h"

namespace uir::v1 {

using detail::Access;

Analyses::Analyses(Program& program) : state_(Access::state(program)) {}

std::optional<Interval> Analyses::interval(const Node& value) {
  const Id id = Access::id_in(*state_->graph(), value);
  const Analysis& typed = state_->graph()->typed();
  if (!typed.has_interval(id) || typed.interval(id).hi > INT64_MAX) return std::nullopt;
  return Interval{static_cast<int64_t>(typed.interval(id).lo), static_cast<int64_t>(typed.interval(id).hi)};
}

bool Analyses::runs(const Node& statement) {
  const Id id = Access::id_in(*state_->graph(), statement);
  const detail::Renumbered& placed = state_->graph()->placed();
  return state_->graph()->lines().has(id) && placed.analysis.placement.needed[placed.copy_of[id]];
}

std::optional<Node> Analyses::loop_of(const Node& statement) {
  if (!runs(statement)) return std::nullopt;
  const detail::Renumbered& placed = state_->graph()->placed();
  const Id loop = placed.analysis.placement.loop_of[placed.copy_of[Access::id(statement)]];
  if (loop == Id::None) return std::nullopt;
  return Access::node(state_->graph(), placed.original_of[loop]);
}

bool Analyses::is_independent(const Node& range) {
  const Id id = Access::id_in(*state_->graph(), range);
  if (!range.is("range")) throw detail::usage_error(detail::kNowhere, "{} is no range", range.text());
  return detail::for_library([&] { return state_->graph()->is_independent(id); });
}

void Analyses::keep(const Node& statement, std::any finding) {
  detail::Graph& graph = *state_->graph();
  const Id id = Access::id_in(graph, statement);
  if (!graph.lines().has(id))
    throw detail::usage_error(detail::kNowhere, "a finding goes on a statement, and not on a literal");
  graph.history().origins.keep(graph.own_origin(id), std::move(finding));
}

std::any Analyses::look_up(const Node& statement, std::type_index type) {
  const detail::Graph& graph = *state_->graph();
  return graph.history().origins.look_up(graph.statements().line(Access::id_in(graph, statement)), type);
}

Analyses::Counts Analyses::computed() const { return state_->history().computed; }

}  // namespace uir::v1
