#include <fmt/core.h>

#include "uir/gpu.h"
#include "verifier/checks/checks.h"
#include "verifier/dependence/coverage.h"

namespace uir {
namespace {

std::string named_with_line(const Program& program, Id id) {
  return fmt::format("{} (line {})", program.spelling(id), program.line(id));
}

void check_threads(const Analysis& analysis, Id range, Diagnostics& diagnostics) {
  const Span where = analysis[range].find(Attr::Threads)->where;
  if (!has_block_size(analysis[range].kind())) {
    diagnostics.report(Code::Claim, where,
                       "threads= is the size of a block, so it goes with kind=block or kind=parallel");
  } else if (!Interval{1, GpuArch::kMostThreads}.holds(analysis.threads(range))) {
    diagnostics.report(Code::Claim, where,
                       fmt::format("a block has 1 to {} threads, and not {}", GpuArch::kMostThreads,
                                   analysis.threads(range)));
  }
}

void check_stream(const Analysis& analysis, Id param, const std::vector<Id>& accesses,
                  Diagnostics& diagnostics) {
  const auto load = std::ranges::find_if(accesses, [&](Id id) { return !analysis.overwrites(id); });
  if (load == accesses.end()) return;
  diagnostics
      .report(Code::Claim, analysis[param].find(Attr::Stream)->where,
              fmt::format("{} cannot be streamed past the cache, since {} loads from it",
                          analysis.program.spelling(param), named_with_line(analysis.program, *load)))
      .help("remove stream=true");
}

void report_unwritten(const Analysis& analysis, Id alloc, const Unwritten& found, Diagnostics& diagnostics) {
  const Program& program = analysis.program;
  const std::string element =
      found.element ? element_text(program.spelling(alloc), *found.element, analysis.shape(alloc))
                    : "an element of " + program.spelling(alloc);
  Diagnostic& error =
      diagnostics.report(Code::Claim, program[alloc].find(Attr::Zeroed)->where,
                         fmt::format("{} {} {} before any store to it", named_with_line(program, found.load),
                                     found.element ? "loads" : "may load", element));
  error.help("store to each element before it is loaded, or remove zeroed=false");
  error.unproved = alloc;
  error.refuted = found.element.has_value();
}

}  // namespace

void check_claims(const Analysis& analysis, Diagnostics& diagnostics) {
  std::map<Id, std::vector<Id>> accesses;  // of each buffer that makes a claim
  for (Id id : analysis.placement.order) {
    if (analysis[id].find(Attr::Threads)) check_threads(analysis, id, diagnostics);
    if (analysis[id].op != Op::Load && analysis[id].op != Op::Store) continue;
    const Id buffer = analysis.facts[id].buffer;
    if ((!analysis[buffer].is_zeroed() || analysis[buffer].is_streamed()) && can_run(analysis, id))
      accesses[buffer].push_back(id);
  }
  Solver solver;
  for (const auto& [buffer, own] : accesses) {
    if (analysis[buffer].is_streamed()) {
      check_stream(analysis, buffer, own, diagnostics);
    } else if (const std::optional<Unwritten> found = first_unwritten(analysis, own, solver)) {
      report_unwritten(analysis, buffer, *found, diagnostics);
    }
  }
}

}  // namespace uir
