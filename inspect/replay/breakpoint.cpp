#include "inspect/replay/breakpoint.h"

#include <algorithm>

#include "data/lists.h"
#include "inspect/elements.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {

Selection Selection::parse(const Analysis& analysis, const std::string& text) {
  const size_t bracket = std::min(text.find('['), text.size());
  std::string_view name = trim(std::string_view(text).substr(0, bracket));
  if (name.starts_with('%')) name.remove_prefix(1);
  if (name.empty()) throw input_error("a name is needed, as in %v or y[2]");
  std::vector<std::string_view> names;
  for (const Id id : analysis.program.ids()) names.emplace_back(analysis[id].name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const std::optional<std::string> guess = did_you_mean(name, names, "%");
    throw input_error("there is no %{}{}", excerpt(name), guess ? "; " + *guess : "");
  }
  const auto id = static_cast<Id>(found - names.begin());
  const Shape& shape = analysis.shape(id);
  for (auto rest = shape.begin();; ++rest) {
    const Shape picked(rest, shape.end());
    if (const std::optional<int64_t> at = position_of_index(text.substr(bracket), Shape(shape.begin(), rest)))
      return {{id, *at * element_count(picked)}, picked};
    if (picked.empty()) break;
  }
  throw input_error("{} is no element of %{}, which has shape {}", excerpt(text), name, list_text(shape));
}

Breakpoint::Breakpoint(const Recording& recording, const std::string& text)
    : recording_(recording), text_(text) {
  const size_t condition = text.find(" if ");
  std::string target(trim(std::string_view(text).substr(0, condition)));
  if (condition != std::string::npos) {
    for (const std::string_view word : split(std::string_view(text).substr(condition + 4), ' ')) {
      if (!word.empty()) add_condition(word);
    }
  }
  if (!target.empty() && target.find_first_not_of("0123456789") == std::string::npos) {
    aim_at_line(target);
    return;
  }
  if (target.starts_with("read ")) {
    access_ = Op::Load;
    target.erase(0, 5);
  }
  const Selection selection = Selection::parse(recording.analysis, target);
  if (is_buffer(recording.analysis[selection.first.id].op)) {
    elements_ = selection;
  } else if (access_ == Op::Load || target.find('[') != std::string::npos) {
    throw input_error("only the elements of a param or an alloc can be watched, and {} is neither",
                      recording.analysis.program.spelling(selection.first.id));
  } else {
    aim_at_statements({selection.first.id});
  }
}

void Breakpoint::aim_at_line(const std::string& line) {
  const Program& program = recording_.analysis.program;
  std::vector<Id> there;  // several, if the line is a call or is in a function
  for (const Id id : program.ids()) {
    if (program[id].op != Op::Literal && std::to_string(program.line(id)) == line) there.push_back(id);
  }
  if (there.empty()) throw input_error("line {} has no statement", excerpt(line));
  aim_at_statements(there);
}

void Breakpoint::aim_at_statements(const std::vector<Id>& ids) {
  const Program& program = recording_.analysis.program;
  if (std::ranges::all_of(
          ids, [&](Id id) { return recording_.tracks[id].steps.empty() || is_constant(program[id].op); })) {
    throw input_error("line {} ({}, {}) takes no step in this run", program.line(ids[0]),
                      program.spelling(ids[0]), name_of(program[ids[0]].op));
  }
  statements_ = ids;
}

void Breakpoint::add_condition(std::string_view text) {
  const Analysis& analysis = recording_.analysis;
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw input_error("a condition is NAME=VALUE with no spaces, as in i=3, but '{}' is not", excerpt(text));
  const Id id = Selection::parse(analysis, std::string(text.substr(0, equals))).first.id;
  if (analysis.facts[id].category != Category::Value || !analysis.is_scalar(id))
    throw input_error("a condition tests a scalar value, which {} is not", analysis.program.spelling(id));
  try {
    const Tensor value = decode_literal(std::string(text.substr(equals + 1)), analysis.dtype(id));
    conditions_.emplace_back(id, canonical(value.dtype(), value.get(0)));
  } catch (const Error&) {
    throw input_error("the condition {} needs a literal of dtype {} after its =", excerpt(text),
                      name_of(analysis.dtype(id)));
  }
}

bool Breakpoint::touches(StepNumber step) const {
  const Id id = recording_.statement_at(step);
  if (!elements_) return std::ranges::binary_search(statements_, id);
  const Analysis& analysis = recording_.analysis;
  if (analysis[id].op != access_ || analysis.facts[id].buffer != elements_->first.id) return false;
  const auto is_watched = [&](int64_t position) {
    const int64_t offset = position - elements_->first.position;
    return offset >= 0 && offset < element_count(elements_->shape);
  };
  if (access_ == Op::Load) return std::ranges::any_of(recording_.read_by(step), is_watched);
  const Track& track = recording_.tracks[id];
  const size_t run = track.run_at(step).value_or(0);
  return !track.masked[run] && is_watched(static_cast<int64_t>(track.places[run]));
}

bool Breakpoint::stops_at(StepNumber step) const {
  return step > 0 && touches(step) && std::ranges::all_of(conditions_, [&](const auto& condition) {
           const auto& [id, wanted] = condition;
           return recording_.is_current(id, step) &&
                  canonical(recording_.analysis.dtype(id), recording_.value_at({id, 0}, step).value_or(0)) ==
                      wanted;
         });
}

}  // namespace uir
