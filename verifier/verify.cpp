#include "verifier/verify.h"

#include "verifier/at_sizes.h"
#include "verifier/checks/checks.h"
#include "verifier/flow/flow.h"
#include "verifier/types/typer.h"

namespace uir {

Analysis analyse(Program program, Diagnostics& diagnostics, Warnings warnings) {
  Analysis analysis{std::move(program)};
  const size_t earlier = diagnostics.all().size();
  infer_types(analysis, diagnostics);
  check_slots(analysis, diagnostics);
  if (const std::optional<OpenRanges> open = find_open_ranges(analysis, diagnostics)) {
    const bool whole = diagnostics.error_count() == 0;
    bool ordered = false;
    if (place_statements(analysis, *open, diagnostics)) {
      ordered = order_statements(analysis, diagnostics);
      check_races(analysis, diagnostics);
      if (whole && ordered && warnings == Warnings::Give) warn_of_slips(analysis, diagnostics);
    }
    check_bounds(analysis, *open, diagnostics);
    if (whole && ordered) check_claims(analysis, diagnostics);
  }
  if (!analysis.free_sizes.empty() && warnings == Warnings::Give)
    name_failing_sizes(analysis, diagnostics, earlier);
  diagnostics.trace_calls(analysis.program, earlier);
  diagnostics.sort_by_place();
  return analysis;
}

}  // namespace uir
