#include "passes/gradient/activity.h"

#include "verifier/value_numbers.h"

namespace uir::autodiff {
namespace {

// Whether the operand's elements become the result's, as opposed to choosing or placing them.
bool carries_data(const Statement& statement, size_t operand) {
  switch (statement.op) {
    case Op::Store: return operand == 1;
    case Op::Where: return operand > 0;
    case Op::Scatter: return operand + 1 == statement.operands.size();
    case Op::Shrink:
    case Op::Gather: return operand == 0;
    default:
      return !is_comparison(statement.op) && !is_buffer(statement.op) &&
             info(statement.op).op_class != OpClass::Structure;
  }
}

// Where the data of each value and buffer goes, in any order of time.
IdMap<std::vector<Id>> users_in(const Analysis& analysis) {
  IdMap<std::vector<Id>> users(analysis.program.size());
  for (Id id : analysis.placement.order) {
    const Statement& statement = analysis[id];
    const Fact& fact = analysis.facts[id];
    if (statement.op == Op::Load) users[fact.buffer].push_back(id);
    for (size_t k = 0; k < statement.operands.size() && fact.category != Category::View; k++) {
      if (carries_data(statement, k))
        users[statement.operand(k)].push_back(statement.op == Op::Store ? fact.buffer : id);
    }
  }
  return users;
}

// Follows the links from `work`. `pass` marks the far end of one, and says whether that was new.
template <class Pass>
void spread(std::vector<Id> work, const IdMap<std::vector<Id>>& links, Pass pass) {
  while (!work.empty()) {
    const Id from = work.back();
    work.pop_back();
    for (Id to : links[from]) {
      if (pass(from, to)) work.push_back(to);
    }
  }
}

bool mark(IdMap<bool>& marks, Id id) {
  const bool is_new = !marks[id];
  marks[id] = true;
  return is_new;
}

}  // namespace

Activity activity_of(const Analysis& analysis, const std::vector<Id>& with_respect_to) {
  const size_t count = analysis.program.size();
  Activity activity{IdMap<bool>(count, false), IdMap<Id>(count, Id::None)};

  for (Id param : with_respect_to) activity.active[param] = true;
  spread(with_respect_to, users_in(analysis), [&](Id from, Id to) {
    const Op op = analysis[to].op;
    if (is_flat(op)) return false;
    if (is_float(analysis.dtype(to))) return mark(activity.active, to);
    if (activity.bits_from[to] != Id::None) return false;
    activity.bits_from[to] = op == Op::Bitcast && activity.active[from] ? to : activity.bits_from[from];
    return activity.bits_from[to] != Id::None;
  });
  return activity;
}

IdMap<bool> accumulations_in(const Analysis& analysis) {
  const size_t count = analysis.program.size();
  const Placement& placement = analysis.placement;
  const IdMap<Id> numbers = value_numbers(analysis, SizesAre::Unknown);
  IdMap<int> uses(count, 0);
  for (Id id : placement.order) {
    for (const Operand& operand : analysis[id].operands) uses[operand.id]++;
  }

  IdMap<bool> accumulates(count, false);
  IdMap<std::vector<Id>> addends(count);  // of a value: the loads that it merely adds to
  IdMap<uint32_t> last_store(count, 0);
  for (Id id : placement.order) {
    const Statement& statement = analysis[id];
    const Op op = statement.op;
    if (op == Op::Load) addends[id] = {id};
    for (size_t k = 0; k < statement.operands.size(); k++) {
      const Id operand = statement.operand(k);
      const bool adds = op == Op::Add || (op == Op::Sub && k == 0) || (op == Op::Fma && k == 2) ||
                        (op == Op::Store && k == 1);
      if (!adds || uses[operand] > 1 || placement.loop_of[operand] != placement.loop_of[id]) continue;
      if (addends[operand].size() > addends[id].size()) std::swap(addends[operand], addends[id]);
      addends[id].insert(addends[id].end(), addends[operand].begin(), addends[operand].end());
    }
    if (op != Op::Store) continue;
    const Id buffer = analysis.facts[id].buffer;
    const auto old = std::ranges::find_if(addends[id], [&](Id load) {
      return numbers[analysis[load].operand(0)] == numbers[statement.operand(0)] &&
             placement.position[load] > last_store[buffer];
    });
    if (old != addends[id].end() && analysis.dtype(buffer) != DType::Bool)
      accumulates[*old] = accumulates[id] = true;
    last_store[buffer] = placement.position[id];
  }
  return accumulates;
}

}  // namespace uir::autodiff
