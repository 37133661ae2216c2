// The running order: depth first from the effects, operands left to right.
//
// Loops are ordered from the inside out. To the loop around it, a finished loop is one statement (its end),
// whose operands are all that its body asked for and did not hold.
#include <fmt/core.h>

#include <map>

#include "verifier/flow/flow.h"

namespace uir {
namespace {

// `first` must run before `second`.
struct Edge {
  Id first;
  Id second;
  bool from_memory = false;
};

class Orderer {
 public:
  Orderer(Analysis& analysis, Diagnostics& diagnostics)
      : analysis_(analysis),
        program_(analysis.program),
        placement_(analysis.placement),
        diagnostics_(diagnostics),
        memory_(memory_predecessors(analysis)),
        state_(program_.size(), State::Unseen),
        asked_by_(program_.size(), Id::None),
        blamed_(program_.size(), false) {}

  bool run() {
    std::vector<Id> top_effects;
    for (Id id : program_.ids()) {
      if (!placement_.needed[id] || !is_effect(program_[id].op)) continue;
      if (placement_.loop_of[id] == Id::None) top_effects.push_back(id);
      if (program_[id].op != Op::End) continue;
      const Id range = program_[id].operand(1);
      visit(range, {program_[id].operand(0), id});
      visit(range, {range, id});
    }
    for (Id effect : top_effects) visit(Id::None, {effect, effect});
    placement_.position = IdMap<uint32_t>(program_.size(), 0);
    flatten(Id::None);
    return acyclic_;
  }

 private:
  enum class State : uint8_t { Unseen, Open, Done };

  struct Frame {
    Id node;
    Edge entered_by;
    std::vector<Edge> edges;
    size_t next = 0;
  };

  // The statement of `loop`'s own body that is or holds `id`; Id::None if `id` runs outside the loop.
  Id node_in(Id loop, Id id) const {
    if (program_[id].op == Op::Range) return Id::None;
    while (placement_.depth_of(placement_.loop_of[id]) > placement_.depth_of(loop))
      id = placement_.end_of[placement_.loop_of[id]];
    return placement_.loop_of[id] == loop ? id : Id::None;
  }

  std::vector<Edge> edges_into(Id node) {
    if (program_[node].op == Op::End) return std::move(outside_[program_[node].operand(1)]);
    std::vector<Edge> edges;
    for (const Operand& operand : program_[node].operands) edges.push_back({operand.id, node});
    for (Id earlier : memory_[node]) edges.push_back({earlier, node, true});
    return edges;
  }

  void ask_outside(Id loop, Edge edge) {
    if (edge.first == loop) edge = {program_[loop].operand(0), loop};
    if (program_[edge.first].op == Op::Literal) return;
    if (std::exchange(asked_by_[edge.first], loop) != loop) outside_[loop].push_back(edge);
  }

  void visit(Id loop, Edge root) {
    std::vector<Frame> stack;
    const auto follow = [&](Edge edge) {
      if (program_[edge.first].op == Op::Literal) return;
      const Id node = node_in(loop, edge.first);
      if (node == Id::None) return ask_outside(loop, edge);
      if (state_[node] == State::Open) return report_cycle(stack, node, edge);
      if (state_[node] == State::Done) return;
      state_[node] = State::Open;
      stack.push_back({node, edge, edges_into(node)});
    };
    for (follow(root); !stack.empty();) {
      Frame& frame = stack.back();
      if (frame.next < frame.edges.size()) {
        follow(frame.edges[frame.next++]);
        continue;
      }
      state_[frame.node] = State::Done;
      body_[loop].push_back(frame.node);
      stack.pop_back();
    }
  }

  // Dependence alone has no cycles, so some edge on this one comes from memory. A load's is the likelier
  // slip.
  void report_cycle(const std::vector<Frame>& stack, Id start, Edge blame) {
    acyclic_ = false;
    const auto is_load = [&](Edge edge) { return edge.from_memory && reads_buffer(program_[edge.first].op); };
    for (auto frame = stack.rbegin(); frame->node != start && !is_load(blame); ++frame) {
      if (is_load(frame->entered_by) || !blame.from_memory) blame = frame->entered_by;
    }
    if (blamed_[blame.first]) return;
    blamed_[blame.first] = true;
    const std::string first = program_.spelling(blame.first);
    const std::string second = program_.spelling(blame.second);
    const std::string buffer = program_.spelling(analysis_.facts[blame.second].buffer);
    if (is_load(blame)) {
      diagnostics_
          .report(
              Code::Order, program_[blame.first].where,
              fmt::format("{} reads a version of {} that is gone by the time it is needed", first, buffer))
          .note(fmt::format("it does not depend on the store {} (line {}), so it must run before it", second,
                            program_.line(blame.second)))
          .note(fmt::format("but it, or the loop that holds it, also has to wait for {}", second))
          .help(
              fmt::format("to read the newer version, load a view that comes after the store: after %view {}",
                          effect_seen_from(blame.first, blame.second)));
    } else {
      diagnostics_
          .report(Code::Order, program_[blame.second].where,
                  fmt::format("the stores to {} cannot run in line order", buffer))
          .note(
              fmt::format("{} must follow {} (line {}), but their loops or their operands need the opposite",
                          second, first, program_.line(blame.first)))
          .help("write the stores in the order in which they should run, and each loop's stores together");
    }
  }

  // What a load should name to wait for a store: the store, or the end of a loop that holds only the store.
  std::string effect_seen_from(Id load, Id store) const {
    while (!placement_.runs_in(placement_.loop_of[store], load))
      store = placement_.end_of[placement_.loop_of[store]];
    return program_.spelling(store);
  }

  void flatten(Id loop) {
    const auto append = [&](Id id) {
      placement_.position[id] = static_cast<uint32_t>(placement_.order.size());
      placement_.order.push_back(id);
    };
    for (Id id : body_[loop]) {
      if (program_[id].op == Op::End) {
        append(program_[id].operand(1));
        flatten(program_[id].operand(1));
      }
      append(id);
    }
  }

  const Analysis& analysis_;
  const Program& program_;
  Placement& placement_;
  Diagnostics& diagnostics_;
  IdMap<std::vector<Id>> memory_;
  IdMap<State> state_;
  IdMap<Id> asked_by_;
  IdMap<bool> blamed_;
  std::map<Id, std::vector<Id>> body_;
  std::map<Id, std::vector<Edge>> outside_;
  bool acyclic_ = true;
};

}  // namespace

bool order_statements(Analysis& analysis, Diagnostics& diagnostics) {
  return Orderer(analysis, diagnostics).run();
}

}  // namespace uir
