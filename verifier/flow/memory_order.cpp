// The order that memory adds to that of dependence.
//
// A buffer's stores run in line order, so each needs only the one before it. A load runs before every store
// on which it does not depend, so it needs only the first of those.
#include <map>

#include "verifier/flow/flow.h"
#include "verifier/flow/number_sets.h"

namespace uir {

IdMap<std::vector<Id>> memory_predecessors(const Analysis& analysis) {
  const Program& program = analysis.program;
  std::vector<Id> needed = program.ids();
  std::erase_if(needed, [&](Id id) { return !analysis.placement.needed[id]; });

  // Number the stores so that each buffer's are consecutive.
  std::vector<Id> stores = needed;
  std::erase_if(stores, [&](Id id) { return program[id].op != Op::Store; });
  const auto buffer_of = [&](Id id) { return analysis.facts[id].buffer; };
  std::ranges::stable_sort(stores, {}, buffer_of);

  IdMap<std::vector<Id>> predecessors(program.size());
  IdMap<uint32_t> number_of(program.size());
  for (uint32_t k = 0; k < stores.size(); k++) {
    number_of[stores[k]] = k;
    if (k > 0 && buffer_of(stores[k - 1]) == buffer_of(stores[k]))
      predecessors[stores[k]].push_back(stores[k - 1]);
  }

  NumberSets sets(stores.size());
  IdMap<NumberSets::Set> depends_on(program.size(), NumberSets::kEmpty);
  for (Id id : needed) {
    NumberSets::Set& set = depends_on[id];
    for (const Operand& operand : program[id].operands) set = sets.unite(set, depends_on[operand.id]);
    if (program[id].op == Op::Store) set = sets.with(set, number_of[id]);
    if (!reads_buffer(program[id].op)) continue;
    const size_t first = std::ranges::lower_bound(stores, buffer_of(id), {}, buffer_of) - stores.begin();
    const size_t next = sets.first_missing(set, first);
    if (next < stores.size() && buffer_of(stores[next]) == buffer_of(id))
      predecessors[stores[next]].push_back(id);
  }
  return predecessors;
}

}  // namespace uir
