#include "passes/auto/stored_operands.h"

namespace uir {
namespace {

// The pad under the windows that a statement takes, or Id::None.
Id pad_under(const Analysis& analysis, Id id) {
  bool has_windows = false;
  for (; info(analysis[id].op).op_class == OpClass::Movement || analysis[id].op == Op::Cast;
       id = analysis[id].operand(0)) {
    if (analysis[id].op == Op::Pad) return has_windows ? id : Id::None;
    has_windows |= analysis[id].op == Op::Window;
  }
  return Id::None;
}

// The nearest value under some movement ops that is not merely loaded, or Id::None.
Id computed_under(const Analysis& analysis, Id id) {
  const auto does_nothing = [&] {
    return analysis[id].op == Op::Cast && analysis.dtype(id) == analysis.operand_dtype(id);
  };
  while ((info(analysis[id].op).op_class == OpClass::Movement && analysis[id].op != Op::Concat &&
          !analysis[id].operands.empty()) ||
         does_nothing())
    id = analysis[id].operand(0);
  return is_arithmetic(analysis[id].op) || analysis[id].op == Op::Reduce ? id : Id::None;
}

class OperandFinder {
 public:
  OperandFinder(const Analysis& analysis, const LoopTree& tree) : analysis_(analysis) {
    for (const StageId stage : tree.stages) stages_.insert(stage.name());
  }

  void visit(Id id) {
    const Statement& statement = analysis_[id];
    if (statement.op == Op::Shrink && analysis_[statement.operand(0)].op == Op::Pad) {
      if (++taps_[statement.operand(0)] == kManyUses) store(statement.operand(0));
    } else if (is_arithmetic(statement.op)) {
      if (is_stage(id) && is_regular(id))
        found.maybe.emplace_back(verb::Inline{analysis_.program.spelling(id)});
      for (const Operand& operand : statement.operands) visit_border(id, operand.id);
    } else if (statement.op == Op::Gather ||
               (statement.op == Op::Reduce && count(statement.operand(0)) > count(id))) {
      const Id source = computed_under(analysis_, statement.operand(0));
      if (source == Id::None || count(source) > kLargestStored) return;
      const auto suffers = [&](Id leaf) {
        return analysis_[leaf].op == Op::Reduce && !is_stage(leaf) &&
               (statement.op == Op::Gather ? 8 * count(id) >= count(source)
                                           : count(leaf) >= count(source) && is_product(leaf));
      };
      if (std::ranges::none_of(leaves_of(source), suffers)) return;
      if (statement.op == Op::Gather &&
          std::ranges::all_of(std::span(statement.operands).subspan(1),
                              [&](const Operand& index) { return is_regular(index.id); })) {
        found.maybe.emplace_back(verb::ComputeRoot{analysis_.program.spelling(source)});
      } else {
        store(source);
      }
    }
  }

  StoredOperands found;

 private:
  static constexpr int64_t kLargestStored = 1 << 23;  // elements
  static constexpr int64_t kManyUses = 64;

  int64_t count(Id id) const { return element_count(analysis_.shape(id)); }
  bool is_stage(Id id) const { return stages_.contains(analysis_.program.spelling(id)); }

  void store(Id id) {
    stages_.insert(analysis_.program.spelling(id));
    found.surely.emplace_back(verb::ComputeRoot{analysis_.program.spelling(id)});
  }

  // What a value is made from by arithmetic and movement alone.
  std::vector<Id> leaves_of(Id root) const {
    std::vector<Id> leaves;
    std::set<Id> seen;
    for (std::vector<Id> open = {root}; !open.empty();) {
      const Id id = open.back();
      open.pop_back();
      if (analysis_.is_scalar(id) || !seen.insert(id).second) continue;
      const Op op = analysis_[id].op;
      if (is_stage(id) || !(is_arithmetic(op) || info(op).op_class == OpClass::Movement)) {
        leaves.push_back(id);
      } else {
        for (const Operand& operand : analysis_[id].operands) open.push_back(operand.id);
      }
    }
    return leaves;
  }

  // A whole-number formula of counters, as the indices and masks of a window's gradient are.
  bool is_regular(Id root) const {
    std::set<Id> seen;
    for (std::vector<Id> open = {root}; !open.empty();) {
      const Id id = open.back();
      open.pop_back();
      if (analysis_.facts[id].from_load || is_float(analysis_.dtype(id))) return false;
      for (const Operand& operand : analysis_[id].operands) {
        if (seen.insert(operand.id).second) open.push_back(operand.id);
      }
    }
    return true;
  }

  // Its sums are long, and each element that it reads serves many of them.
  bool is_product(Id reduce) const {
    const int64_t terms = count(analysis_[reduce].operand(0));
    return terms >= 16 * count(reduce) && terms >= 1 << 16 &&
           std::ranges::all_of(leaves_of(analysis_[reduce].operand(0)),
                               [&](Id leaf) { return 8 * count(leaf) <= terms; });
  }

  void visit_border(Id user, Id operand) {
    const Id pad = analysis_.facts[operand].from_load ? pad_under(analysis_, operand) : Id::None;
    if (pad == Id::None || analysis_.shape(pad) == analysis_.shape(analysis_[pad].operand(0)) ||
        count(user) < 8 * count(operand) || count(user) < kManyUses * count(pad))
      return;
    store(pad);
    // Or it would be computed for the border too.
    if (const Id source = computed_under(analysis_, analysis_[pad].operand(0)); source != Id::None)
      store(source);
  }

  const Analysis& analysis_;
  std::set<std::string> stages_;
  std::map<Id, int64_t> taps_;  // of each pad, that are written out one by one
};

}  // namespace

StoredOperands operands_to_store(const Analysis& analysis, const LoopTree& tree) {
  if (analysis.has_sparse()) return {};
  OperandFinder finder(analysis, tree);
  for (const Id id : analysis.placement.order) {
    if (analysis.placement.loop_of[id] == Id::None) finder.visit(id);
  }
  return std::move(finder.found);
}

}  // namespace uir
