#include "emit_c/vector/gather_runs.h"

#include <bit>
#include <tuple>

#include "emit_c/vector/vector_ops.h"

namespace uir {

std::vector<GatherRun> gather_runs(const Printer& printer, const LaneAnalysis& forms, Id loop, int lanes) {
  const Analysis& analysis = printer.analysis;
  std::set<Id> stored;
  for (Id id : analysis.placement.inside(loop)) {
    if (analysis[id].op == Op::Store) stored.insert(analysis.facts[id].buffer);
  }

  // Gathers whose positions differ only by a constant: by their loop, their array, and the rest of the
  // position.
  std::map<std::tuple<Id, Id, std::map<Id, Wide>, decltype(Address::pitched)>, std::map<Wide, Id>> families;
  for (Id id : analysis.placement.inside(loop)) {
    const bool looks_up = analysis[id].op == Op::Shrink && analysis.facts[id].category == Category::Value;
    if ((!looks_up && analysis[id].op != Op::Load) || analysis.dtype(id) == DType::Bool || forms.known(id))
      continue;
    const Id view = view_read_by(analysis, id);
    const Id array = looks_up ? analysis[id].operand(0) : analysis.facts[id].buffer;
    if (forms.is_compact(view) || forms.is_private(view) || stored.contains(array) || analysis.is_sparse(id))
      continue;
    Address address = printer.address(view);
    for (auto& part : address.pitched) part.second = printer.folded(part.second);
    const Affine<Id> position = printer.folded(address.dense);
    families[{analysis.placement.loop_of[id], array, position.terms, address.pitched}].emplace(
        position.constant, id);
  }

  std::vector<GatherRun> runs;
  for (const auto& [key, family] : families) {
    for (auto next = family.begin(); next != family.end();) {
      const Wide start = next->first;
      const auto longest = static_cast<size_t>(block_lanes(analysis.dtype(next->second), lanes));
      GatherRun run;
      for (auto at = next; at != family.end() && at->first - start == Wide{run.size()}; ++at) {
        run.push_back(at->second);
        if (run.size() == longest) break;
      }
      run.resize(std::bit_floor(run.size()));
      std::advance(next, run.size());
      if (run.size() > 1) runs.push_back(std::move(run));
    }
  }
  return runs;
}

}  // namespace uir
