// Bodies are settled from the inside out. In each, a barrier goes as late as it can: just before the step
// that clashes with what is pending. A loop's body is then walked once more, with its own end pending, and
// any barrier that the new ones have made needless is taken out again.
#include "emit_cuda/plan/barriers.h"

namespace uir::cuda {
namespace {

// A bool that stays the same for a whole tile, and the value that it has wherever some access runs.
struct Branch {
  Id test = Id::None;
  bool taken = false;

  bool operator==(const Branch&) const = default;
  bool excludes(const Branch& other) const { return test == other.test && taken != other.taken; }
};

struct Touch {
  bool stores;
  Owner owner;
  Branch branch = {};
  bool finds_leaf = false;  // which may race with a store, but not with one that takes the leaf away
  bool deactivates = false;

  bool operator==(const Touch&) const = default;
};

using Touches = std::map<Id, std::vector<Touch>>;  // by buffer

void add_touch(Touches& touches, Id buffer, const Touch& touch) {
  std::vector<Touch>& known = touches[buffer];
  if (std::ranges::find(known, touch) == known.end()) known.push_back(touch);
}

void add_touches(Touches& touches, const Touches& more) {
  for (const auto& [buffer, list] : more) {
    for (const Touch& touch : list) add_touch(touches, buffer, touch);
  }
}

Hazards clashes(const Touches& earlier, const Touches& later) {
  Hazards hazards;
  for (const auto& [buffer, list] : later) {
    const auto pending = earlier.find(buffer);
    if (pending == earlier.end()) continue;
    for (const Touch& first : pending->second) {
      for (const Touch& second : list) {
        const bool same_thread = first.owner.rule != Owner::Rule::Anyone && first.owner == second.owner;
        const bool conflicts = first.finds_leaf || second.finds_leaf ? first.deactivates || second.deactivates
                                                                     : first.stores || second.stores;
        if (conflicts && !same_thread && !first.branch.excludes(second.branch))
          (first.stores ? hazards.written : hazards.read).insert(buffer);
      }
    }
  }
  return hazards;
}

// A step, or a list of them, as its neighbours see it.
struct Exposure {
  Touches head = {};    // what may come before its first barrier
  Touches tail = {};    // and after its last
  bool sealed = false;  // whether it is sure to pass one
};

class BarrierPlacer {
 public:
  BarrierPlacer(const Analysis& analysis, const Indices& indices, const Layout& layout)
      : analysis_(analysis), indices_(indices), layout_(layout) {}

  Barriers place() && {
    Exposure tile = settle(*layout_.body, false);
    // Tiles share nothing but the block's own memory.
    std::erase_if(tile.tail, [&](const auto& entry) { return !layout_.homes.contains(entry.first); });
    for (auto& entry : tile.tail) {
      for (Touch& touch : entry.second) touch.branch = {};  // the next tile may take the other
    }
    if (layout_.strides()) barriers_.between_tiles = clashes(tile.tail, tile.head);
    return std::move(barriers_);
  }

 private:
  using Marks = std::map<size_t, Hazards>;  // barriers, by the place in a body of the step that follows

  Exposure settle(const Steps& body, bool repeats) {
    std::vector<Id> ids;
    std::vector<Exposure> steps;
    for (const Step& step : body) {
      Exposure exposure = exposure_of(step);
      if (exposure.head.empty() && exposure.tail.empty() && !exposure.sealed) continue;
      ids.push_back(step.id);
      steps.push_back(std::move(exposure));
    }
    Marks marks;
    complete(steps, repeats, marks);
    if (repeats) {
      for (const auto& mark : Marks(marks)) {
        Marks fewer = marks;
        fewer.erase(mark.first);
        complete(steps, repeats, fewer);
        if (fewer.size() < marks.size()) marks = std::move(fewer);
      }
    }
    Exposure whole{.tail = walk(steps, {}, marks)};
    for (size_t k = 0; k < steps.size() && !whole.sealed; k++) {
      if (!marks.contains(k)) add_touches(whole.head, steps[k].head);
      whole.sealed = marks.contains(k) || steps[k].sealed;
    }
    for (auto& [k, hazards] : marks) barriers_.before[ids[k]] = std::move(hazards);
    return whole;
  }

  static void complete(const std::vector<Exposure>& steps, bool repeats, Marks& marks) {
    Touches tail = walk(steps, {}, marks);
    if (repeats) walk(steps, std::move(tail), marks);
  }

  // Adds the barriers that are missing, and gives what is pending at the end.
  static Touches walk(const std::vector<Exposure>& steps, Touches pending, Marks& marks) {
    for (size_t k = 0; k < steps.size(); k++) {
      Hazards hazards = clashes(pending, steps[k].head);
      if (!hazards.empty()) {
        marks[k].written.merge(hazards.written);
        marks[k].read.merge(hazards.read);
      }
      if (marks.contains(k) || steps[k].sealed) pending.clear();
      add_touches(pending, steps[k].tail);
    }
    return pending;
  }

  // A loop whose bound is cast from a bool is an `if`, and one on the opposite bool is its `else`.
  Branch branch_of(Id loop) const {
    const Statement& bound = analysis_[analysis_[loop].operand(0)];
    if (bound.op != Op::Cast || analysis_.dtype(bound.operand(0)) != DType::Bool) return {};
    Branch branch{bound.operand(0), true};
    while (analysis_[branch.test].op == Op::Not) branch = {analysis_[branch.test].operand(0), !branch.taken};
    const Placement& placement = analysis_.placement;
    return placement.nests(placement.loop_of[branch.test], layout_.tile_loop) ? branch : Branch{};
  }

  static void put_in_branch(Touches& touches, Branch branch) {
    for (auto& entry : touches) {
      for (Touch& touch : entry.second) {
        if (touch.branch.test == Id::None) touch.branch = branch;
      }
    }
  }

  Exposure exposure_of(const Step& step) {
    const auto nest = layout_.nests.find(step.id);
    if (step.has_threads && nest == layout_.nests.end()) {
      Exposure loop = settle(step.body, extent_of(analysis_, step.id) > 1);
      loop.sealed &= analysis_.interval(analysis_[step.id].operand(0)).lo > 0;
      for (Touches* touches : {&loop.head, &loop.tail}) put_in_branch(*touches, branch_of(step.id));
      return loop;
    }
    Touches touches;
    for_each_id(step, [&](Id id) {
      const Op op = analysis_[id].op;
      if (!is_access(op) && !is_leaf(op) && (op != Op::Alloc || !analysis_[id].is_zeroed())) return;
      const Id buffer = op == Op::Alloc ? id : analysis_.facts[id].buffer;
      const auto home = layout_.homes.find(buffer);
      if (home != layout_.homes.end() && home->second.is_private()) return;
      Owner owner;
      if (op == Op::Alloc) {
        owner = {Owner::Rule::Runs, home->second.zeroing_run};
        if (element_count(analysis_.shape(id)) == owner.run) owner = {Owner::Rule::FirstThread};
      } else if (nest != layout_.nests.end()) {
        if (!analysis_[id].deactivates && !is_leaf(op))
          owner = indices_.owner_of(id, nest->second, layout_.tile_loop);
      } else if (step.is_loop || op == Op::Store) {
        owner = {Owner::Rule::FirstThread};
      }
      add_touch(touches, buffer,
                {op != Op::Load && !is_leaf(op), owner, {}, is_leaf(op), analysis_[id].deactivates});
    });
    return {touches, touches};
  }

  const Analysis& analysis_;
  const Indices& indices_;
  const Layout& layout_;
  Barriers barriers_;
};

}  // namespace

Barriers place_barriers(const Analysis& analysis, const Indices& indices, const Layout& layout) {
  if (layout.threads == 1) return {};
  return BarrierPlacer(analysis, indices, layout).place();
}

}  // namespace uir::cuda
