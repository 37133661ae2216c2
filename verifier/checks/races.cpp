#include <fmt/core.h>

#include "text/strings.h"
#include "verifier/checks/checks.h"
#include "verifier/dependence/dependence.h"

namespace uir {
namespace {

std::string iteration_text(const Analysis& analysis, const Choices& choices) {
  std::vector<std::string> parts;
  parts.reserve(choices.size());
  for (const auto& [id, value] : choices)
    parts.push_back(analysis.program.spelling(id) + " = " + value_text(analysis.dtype(id), value));
  return prose_list(parts);
}

// Notes that name the two accesses of a conflict, and iterations in which they meet if some are known.
std::vector<std::string> conflict_notes(const Analysis& analysis, const Conflict& conflict) {
  const Program& program = analysis.program;
  const auto named = [&](Id id) {
    return fmt::format("{} (line {})", program.spelling(id), program.line(id));
  };
  const Id buffer = analysis.facts[conflict.store].buffer;
  const char* verb = reads_buffer(program[conflict.other].op) ? "load" : "store";
  std::vector<std::string> notes;
  if (const std::optional<Meeting>& example = conflict.example) {
    notes = {fmt::format("with {}, {} stores {}", iteration_text(analysis, example->store_iteration),
                         named(conflict.store),
                         element_text(program.spelling(buffer), example->element, analysis.shape(buffer))),
             fmt::format("with {}, {} {}s the same element",
                         iteration_text(analysis, example->other_iteration), named(conflict.other), verb)};
  } else {
    notes = {fmt::format("{} stores an element that {} may {} in another iteration", named(conflict.store),
                         named(conflict.other), verb),
             "no two iterations were found that really meet, but the proof cannot rule them out"};
  }
  if (program[conflict.store].accumulates() && program[conflict.other].accumulates()) {
    notes.emplace_back(is_float(analysis.dtype(program[conflict.store].operand(0)))
                           ? "accumulates on floats may meet only if both are min or both max, and not in "
                             "fixed point: otherwise their order changes the rounding"
                       : analysis.is_partial(conflict.store)
                           ? "accumulates on fields may meet only with one op, at the same bits, and with "
                             "values that are proved to fit"
                           : "accumulates may meet only if they have the same op");
  }
  if (conflict.unknown != Id::None) {
    notes.push_back(fmt::format("of {} the proof knows only that it is in {}", named(conflict.unknown),
                                analysis.interval(conflict.unknown).text()));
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
          .unproved = range;
      continue;
    }
    Diagnostic& error = diagnostics.report(
        Code::Race, where,
        fmt::format("two iterations of {} may touch the same element of {}", loop, buffer));
    error.unproved = range;
    error.notes = conflict_notes(analysis, *conflict);
    error.help(fmt::format(
        "give each iteration its own elements, or its own buffer with alloc {}, or make the loop serial",
        program.spelling(range)));
  }
}

}  // namespace uir
