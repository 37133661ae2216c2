#include "emit_c/vector/instruction_order.h"

#include <map>
#include <set>

namespace uir {
namespace {

// Orders a run of statements that holds no loop, and loads nothing that it stores.
class RunOrderer {
 public:
  RunOrderer(const Analysis& analysis, std::span<const Id> run, const std::function<bool(Id)>& is_vector,
             std::vector<Id>& out)
      : analysis_(analysis), run_(run), out_(out) {
    for (Id id : run) {
      const Statement& statement = analysis[id];
      Node node{.on_demand = !is_effect(statement.op) &&
                             !(is_vector(id) && analysis.facts[id].from_load && is_arithmetic(statement.op)),
                .is_vector = is_vector(id)};
      for (const Operand& operand : statement.operands) {
        const auto source = nodes_.find(operand.id);
        if (source == nodes_.end()) continue;
        source->second.users.push_back(id);
        node.on_demand = node.on_demand && source->second.on_demand;
      }
      nodes_[id] = node;
    }
  }

  void run() {
    for (Id id : run_) {
      if (nodes_[id].on_demand) continue;
      for (emit(id); !candidates_.empty();) {
        const Id next = candidates_.back();
        candidates_.pop_back();
        if (is_ready(next)) emit(next);
      }
    }
    for (Id id : run_) emit(id);
  }

 private:
  struct Node {
    bool on_demand = false;  // a load, an address or a scalar: cheap to put off until it is needed
    bool is_vector = false;
    bool emitted = false;
    std::vector<Id> users = {};
  };

  bool is_ready(Id id) const {
    return !nodes_.at(id).on_demand && is_arithmetic(analysis_[id].op) &&
           std::ranges::all_of(analysis_[id].operands, [&](const Operand& operand) {
             const auto source = nodes_.find(operand.id);
             if (source == nodes_.end() || source->second.emitted) return true;
             // A chain of fmas would run ahead of the other users of its loads.
             const bool is_shared = source->second.is_vector && source->second.users.size() > 1;
             return source->second.on_demand && !(analysis_[id].op == Op::Fma && is_shared);
           });
  }

  void emit(Id id) {
    const auto found = nodes_.find(id);
    if (found == nodes_.end() || std::exchange(found->second.emitted, true)) return;
    for (const Operand& operand : analysis_[id].operands) emit(operand.id);
    out_.push_back(id);
    const Node& node = found->second;
    if (node.is_vector && analysis_.facts[id].from_load)
      candidates_.insert(candidates_.end(), node.users.rbegin(), node.users.rend());
  }

  const Analysis& analysis_;
  std::span<const Id> run_;
  std::vector<Id>& out_;
  std::map<Id, Node> nodes_;
  std::vector<Id> candidates_;
};

// A strand is a set of vectors that are computed from each other, such as one column of a tile.
std::vector<std::vector<Id>> strands_in(const Analysis& analysis, const std::vector<Id>& run,
                                        const std::function<bool(Id)>& is_vector) {
  std::map<Id, Id> parents;
  const auto root_of = [&](Id id) {
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
  };
  for (const Id id : run) {
    const Op op = analysis[id].op;
    if (!(op == Op::Load || is_arithmetic(op)) || !analysis.facts[id].from_load || !is_vector(id)) continue;
    parents[id] = id;
    for (const Operand& operand : analysis[id].operands) {
      if (parents.contains(operand.id)) parents[root_of(operand.id)] = id;
    }
  }
  std::vector<std::vector<Id>> strands;
  std::map<Id, size_t> numbers;
  for (const Id id : run) {
    if (!parents.contains(id)) continue;
    const auto [number, is_new] = numbers.try_emplace(root_of(id), strands.size());
    (is_new ? strands.emplace_back() : strands[number->second]).push_back(id);
  }
  return strands;
}

// Two strands take turns, so that each has something to do while the other waits for a result.
void append_in_pairs(const Analysis& analysis, const std::vector<Id>& run,
                     const std::function<bool(Id)>& is_vector, std::vector<Id>& out) {
  std::set<Id> left(run.begin(), run.end());
  const std::function<void(Id)> emit = [&](Id id) {
    if (left.erase(id) == 0) return;
    for (const Operand& operand : analysis[id].operands) emit(operand.id);
    out.push_back(id);
  };
  const std::vector<std::vector<Id>> strands = strands_in(analysis, run, is_vector);
  auto next = run.begin();
  for (size_t k = 0; k + 1 < strands.size(); k += 2) {
    for (size_t step = 0; step < std::max(strands[k].size(), strands[k + 1].size()); step++) {
      for (const size_t strand : {k, k + 1}) {
        if (step < strands[strand].size()) emit(strands[strand][step]);
      }
    }
    // All that comes before the next strand, with the stores of these two.
    for (; k + 2 < strands.size() && *next != strands[k + 2][0]; ++next) emit(*next);
  }
  for (const Id id : run) emit(id);
}

bool loads_what_it_stores(const Analysis& analysis, std::span<const Id> run) {
  std::set<Id> stored;
  for (Id id : run) {
    if (analysis[id].op == Op::Store) stored.insert(analysis.facts[id].buffer);
  }
  return std::ranges::any_of(
      run, [&](Id id) { return analysis[id].op == Op::Load && stored.contains(analysis.facts[id].buffer); });
}

}  // namespace

std::vector<Id> instruction_order(const Analysis& analysis, Id loop,
                                  const std::function<bool(Id)>& is_vector) {
  std::vector<Id> order;
  for (std::span<const Id> rest = analysis.placement.inside(loop); !rest.empty();) {
    const auto stop = std::ranges::find_if(
        rest, [&](Id id) { return analysis[id].op == Op::Range || analysis[id].op == Op::End; });
    const std::span<const Id> run = rest.first(std::max<size_t>(stop - rest.begin(), 1));
    if (run.size() == 1 || loads_what_it_stores(analysis, run)) {
      order.insert(order.end(), run.begin(), run.end());
    } else {
      std::vector<Id> ordered;
      RunOrderer(analysis, run, is_vector, ordered).run();
      append_in_pairs(analysis, ordered, is_vector, order);
    }
    rest = rest.subspan(run.size());
  }
  return order;
}

}  // namespace uir
