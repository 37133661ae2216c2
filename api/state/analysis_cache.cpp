// Each analysis of a Graph, computed when it is asked for and not there.
#include "api/state/graph.h"
#include "verifier/checks/checks.h"
#include "verifier/dependence/dependence.h"
#include "verifier/types/typer.h"
#include "verifier/verify.h"

namespace uir::v1::detail {

void Graph::reject_errors(const Diagnostics& diagnostics) const {
  if (diagnostics.error_count() == 0) return;
  std::vector<uir::Diagnostic> errors = diagnostics.all();
  std::erase_if(errors, [](const uir::Diagnostic& diagnostic) { return !diagnostic.is_error(); });
  throw Error(history_->origins.explain(errors));
}

Renumbered Graph::renumbered() const {
  Renumbered copy{.analysis = {}, .copy_of = IdMap<Id>(draft_.program.size(), Id::None)};
  copy.analysis.program.expansions = draft_.program.expansions;
  const auto add = [&](Id id, Statement statement) {
    copy.original_of.add(id);
    copy.copy_of[id] = copy.analysis.program.add(std::move(statement));
  };
  for (Id id : lines_.all()) {
    Statement statement = draft_[id];
    for_each_use(statement, [&](Id& used) {
      if (draft_[used].op == Op::Literal) add(used, draft_[used]);
      used = copy.copy_of[used];
    });
    add(id, std::move(statement));
  }
  return copy;
}

const Analysis& Graph::typed() {
  if (typed_) return draft_;
  history_->computed.types++;
  draft_.facts = IdMap<Fact>(draft_.program.size());
  draft_.constants.clear();
  draft_.free_sizes.clear();
  Diagnostics diagnostics;
  for (Id id : lines_.all()) Typer(draft_, diagnostics, id).run();
  reject_errors(diagnostics);
  typed_ = true;
  return draft_;
}

const Renumbered& Graph::placed() {
  if (placed_) return *placed_;
  typed();
  history_->computed.placement++;
  Renumbered copy = renumbered();
  Analysis& analysis = copy.analysis;
  analysis.constants = draft_.constants;
  for (Id id : analysis.program.ids()) {
    Fact fact = draft_.facts[copy.original_of[id]];
    for (Id* named : {&fact.buffer, &fact.base})
      *named = *named == Id::None ? Id::None : copy.copy_of[*named];
    analysis.facts.add(std::move(fact));
  }
  Diagnostics diagnostics;
  if (!draft_.free_sizes.empty()) infer_types(analysis, diagnostics);  // a formula knows a size by its number
  const std::optional<OpenRanges> open = find_open_ranges(analysis, diagnostics);
  if (open && place_statements(analysis, *open, diagnostics)) order_statements(analysis, diagnostics);
  reject_errors(diagnostics);
  return *(placed_ = std::make_shared<Renumbered>(std::move(copy)));
}

bool Graph::is_independent(Id range) {
  if (const auto known = independent_.find(range); known != independent_.end()) return known->second;
  const Renumbered& copy = placed();
  history_->computed.dependences++;
  return independent_[range] = !Dependences(copy.analysis).across_iterations(copy.copy_of[range]);
}

const Renumbered& Graph::proved() {
  if (proved_) return *proved_;
  history_->computed.proofs++;
  Renumbered copy = renumbered();
  Diagnostics diagnostics;
  copy.analysis = analyse(std::move(copy.analysis.program), diagnostics);
  reject_errors(diagnostics);
  copy.warnings = diagnostics.all();
  proved_ = std::make_shared<Renumbered>(std::move(copy));
  if (!placed_) placed_ = proved_;
  return *proved_;
}

Lowered Graph::for_emitter() { return {proved().analysis, notes_}; }

}  // namespace uir::v1::detail
