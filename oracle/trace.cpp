#include "oracle/trace.h"

#include "text/strings.h"
#include "uir/printer.h"

namespace uir {
namespace {

constexpr int64_t kShownElements = 24;

std::string shown_value(const Analysis& analysis, Id id, const OracleState& state) {
  const std::vector<Word> elements = state.first_elements(id, kShownElements);
  const auto text = [&](int64_t k) { return value_text(analysis.dtype(id), elements[k]); };
  if (element_count(analysis.shape(id)) <= kShownElements) return nested_text(analysis.shape(id), text);
  return fmt::format("{} that starts {}", type_text(analysis.dtype(id), analysis.shape(id)),
                     nested_text({kShownElements}, text));
}

std::string shown_place(const Analysis& analysis, Id view, const OracleState& state) {
  const Id buffer = analysis.facts[view].buffer;
  std::string first = element_text(
      analysis[buffer].name, static_cast<int64_t>(state.first_elements(view, 1)[0]), analysis.shape(buffer));
  if (const int bits = analysis.facts[view].packing.bits; bits > 0)
    first += fmt::format(", {} from bit {}", counted(bits, "bit"), state.first_bits(view, 1)[0]);
  return analysis.is_scalar(view)
             ? first
             : fmt::format("{} starting at {}", counted(element_count(analysis.shape(view)), "element"),
                           first);
}

}  // namespace

std::string trace_line(const Analysis& analysis, Id id, const OracleState& state) {
  const Statement& statement = analysis[id];
  std::string event;
  if (statement.op == Op::Store) {
    event = fmt::format(": {} <- {}{}", shown_place(analysis, statement.operand(0), state),
                        statement.accumulates() ? fmt::format("{} with ", name_of(statement.fold_op())) : "",
                        shown_value(analysis, statement.operand(1), state));
    if (statement.gate() != Id::None) event += "  if " + shown_value(analysis, statement.operand(2), state);
  } else if (analysis.facts[id].category == Category::Value) {
    event = " = " + shown_value(analysis, id, state);
    if (statement.op == Op::Load) event += "  from " + shown_place(analysis, statement.operand(0), state);
  } else {
    return "";
  }
  std::vector<std::string> counters;
  for (Id loop : analysis.placement.loops_around(id))
    counters.push_back(fmt::format("{}={}", analysis[loop].name, state.scalar(loop)));
  return fmt::format("line {:<3} [{}]  %{}{}\n", statement.where.line, join(counters, " "), statement.name,
                     event);
}

}  // namespace uir
