#include <fmt/core.h>

#include "uir/text/strings.h"
#include "verifier/checks/checks.h"
#include "verifier/dependence/dependence.h"

namespace uir {
namespace {

std::string iteration_text(const Analysis& analysis, const std::map<Id, Wide>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const auto& [id, value] : values)
    parts.push_back(analysis.program.spelling(id) + " = " + number_text(value));
  return prose_list(parts);
}

// Notes that name the two accesses of a conflict, and iterations in which they meet.
std::vector<std::string> conflict_notes(const Analysis& analysis, const Conflict& conflict) {
  const Program& program = analysis.program;
  const Id buffer = analysis.facts[conflict.store].buffer;
  const std::string element =
      conflict.element ? element_text(program.spelling(buffer), *conflict.element, analysis.shape(buffer))
                       : "an element of " + program.spelling(buffer);
  std::vector<std::string> notes = {
      fmt::format("with {}, {} (line {}) stores {}", iteration_text(analysis, conflict.store_iteration),
                  program.spelling(conflict.store), program.line(conflict.store), element),
      fmt::format("with {}, {} (line {}) {} the same element",
                  iteration_text(analysis, conflict.other_iteration), program.spelling(conflict.other),
                  program.line(conflict.other), program[conflict.other].op == Op::Load ? "loads" : "stores")};
  for (const auto& [id, value] : conflict.store_iteration) {
    if (program[id].op == Op::Range) continue;
    notes.push_back(fmt::format("of {} (line {}) the proof knows only that it is in {}", program.spelling(id),
                                program.line(id), analysis.interval(id).text()));
    break;
  }
  return notes;
}

}  // namespace

void check_races(const Analysis& analysis, Diagnostics& diagnostics) {
  const Program& program = analysis.program;
  std::optional<Dependences> dependences;
  for (Id range : analysis.placement.order) {
    if (program[range].op != Op::Range || !is_concurrent(program[range].kind())) continue;
    if (!dependences) dependences.emplace(analysis);
    const std::optional<Conflict> conflict = dependences->across_iterations(range);
    if (!conflict) continue;
    const std::string loop =
        fmt::format("the {} loop {}", name_of(program[range].kind()), program.spelling(range));
    const std::string buffer = program.spelling(analysis.facts[conflict->store].buffer);
    const Span where = program[range].find(Attr::Kind)->where;
    if (conflict->too_hard) {
      diagnostics
          .report(
              Code::Limit, where,
              fmt::format("the proof that {} has no race on {} ran past its limit of steps", loop, buffer))
          .note(fmt::format("it stopped at line {} and line {}", program.line(conflict->store),
                            program.line(conflict->other)))
          .help("simplify those offsets, or make the loop serial")
          .loop = range;
      continue;
    }
    Diagnostic& error = diagnostics.report(
        Code::Race, where,
        fmt::format("two iterations of {} may touch the same element of {}", loop, buffer));
    error.loop = range;
    error.notes = conflict_notes(analysis, *conflict);
    error.help(fmt::format(
        "give each iteration its own elements, or its own buffer with alloc {}, or make the loop serial",
        program.spelling(range)));
  }
}

}  // namespace uir
