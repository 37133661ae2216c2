// Where each statement runs.
//
// A load, and what is computed from it, sinks to its uses, but never into a loop whose range is written below
// it. Everything else rises to its innermost open range.
#include <fmt/core.h>

#include "verifier/flow/flow.h"

namespace uir {
namespace {

// The statements whose place an error leaves in doubt: its users, a load that it uses, a loop that it ends.
IdMap<bool> touched_by_errors(const Analysis& analysis) {
  const Program& program = analysis.program;
  IdMap<bool> touched(program.size(), false);
  std::vector<Id> work;
  const auto touch = [&](Id id) {
    if (!touched[id]) work.push_back(id);
    touched[id] = true;
  };
  for (Id id : program.ids()) {
    if (analysis.facts[id].faulty) touch(id);
  }
  if (work.empty()) return touched;

  IdMap<std::vector<Id>> spreads_to(program.size());
  for (Id id : program.ids()) {
    for (const Operand& operand : program[id].operands) {
      spreads_to[operand.id].push_back(id);
      const bool closes = program[id].op == Op::End && program[operand.id].op == Op::Range;
      if (closes || analysis.facts[operand.id].from_load) spreads_to[id].push_back(operand.id);
    }
  }
  while (!work.empty()) {
    const Id id = work.back();
    work.pop_back();
    for (Id next : spreads_to[id]) touch(next);
  }
  return touched;
}

Id innermost(const Placement& placement, const std::vector<Id>& ranges) {
  return ranges.empty() ? Id::None
                        : std::ranges::min(ranges, {}, [&](Id range) { return placement.end_of[range]; });
}

Id common_loop(const Placement& placement, Id a, Id b) {
  while (a != b) {
    Id& deeper = placement.depth_of(a) > placement.depth_of(b) ? a : b;
    deeper = placement.loop_of[deeper];
  }
  return a;
}

}  // namespace

bool place_statements(Analysis& analysis, const OpenRanges& open, Diagnostics& diagnostics) {
  const Program& program = analysis.program;
  Placement& placement = analysis.placement;
  placement.needed = IdMap<bool>(program.size(), false);
  placement.loop_of = IdMap<Id>(program.size(), Id::None);
  placement.depth = IdMap<uint8_t>(program.size(), 0);
  const IdMap<bool> touched = touched_by_errors(analysis);

  // Going backwards, a statement comes after all its uses, and a loop's end after the end of the one around
  // it.
  for (Id id : program.ids_backwards()) {
    const Statement& statement = program[id];
    if (!touched[id] && (statement.op == Op::Store || statement.op == Op::End)) placement.needed[id] = true;
    if (!placement.needed[id]) continue;
    Id& loop = placement.loop_of[id];
    if (analysis.facts[id].from_load) {
      while (loop != Id::None && loop > id) loop = placement.loop_of[loop];
    } else if (statement.op != Op::Range) {
      loop = innermost(placement, open[id]);
    }
    if (statement.op == Op::End) {
      const Id range = statement.operand(1);
      placement.loop_of[range] = loop;
      placement.depth[range] = static_cast<uint8_t>(placement.depth_of(loop) + 1);
      if (placement.depth[range] > kMaxLoopDepth) {
        diagnostics.report(
            Code::Limit, program[range].where,
            fmt::format("this loop lies too deep: the limit is {} nested loops", kMaxLoopDepth));
        return false;
      }
    }
    for (const Operand& operand : statement.operands) {
      if (analysis.facts[operand.id].from_load) {
        Id& uses = placement.loop_of[operand.id];
        uses = placement.needed[operand.id] ? common_loop(placement, uses, loop) : loop;
      }
      placement.needed[operand.id] = true;
    }
  }
  return true;
}

}  // namespace uir
