#include "passes/loops/conflicts.h"

#include <fmt/core.h>

#include "passes/tree/linear.h"
#include "text/strings.h"
#include "verifier/dependence/describe.h"
#include "verifier/dependence/strides.h"

namespace uir {
namespace {

// What differs from one iteration of a loop to another.
struct Variation {
  const Node& loop;
  ExprSet inner = variables_in(only(loop));
  BufferUse use = buffer_use(only(loop));

  bool varies(Expr expr) const {
    const auto is_changing = [&](Expr part) {
      return part->op == Op::Iota || (part->op == Op::Load && use.stored.contains(part->buffer));
    };
    return mentions_any(expr, inner) || (expr->is_data && std::ranges::any_of(parts_of({expr}), is_changing));
  }

  bool quickly_apart(Expr a, Expr b) const {
    const auto differ = [&](const Linear& one, const Linear& other) {
      const auto stride_of = [&](const Linear& index) {
        return stride_in(TreeValues(), index, loop.variable, [&](Expr term) { return varies(term); });
      };
      return never_meet(TreeValues(), stride_of(one), stride_of(other), loop.variable->interval);
    };
    for (size_t axis = 0; axis < a->operands.size(); axis++) {
      const Linear one = linear(a->operands[axis]);
      const Linear other = linear(b->operands[axis]);
      if (differ(one, other)) return true;
      const auto own = by_rows(TreeValues(), one);
      const auto theirs = own ? by_rows(TreeValues(), other) : std::nullopt;
      if (theirs && own->pitch == theirs->pitch &&
          (differ(own->row, theirs->row) || differ(own->column, theirs->column)))
        return true;
    }
    return false;
  }
};

// One of two iterations of the loop.
class Side : public Description<TreeValues> {
 public:
  Side(Problem& problem, const Node& loop) : Description({}, problem), loop_(loop) {}
  Side(Side& first, const Variation& facts)
      : Description(first, [&facts](Expr expr) { return facts.varies(expr); }), loop_(facts.loop) {}

  // Whether all that has been described follows from the counters.
  bool is_exact() const {
    return std::ranges::all_of(unknowns(), [](const auto& unknown) { return unknown.first->is_variable(); });
  }

  void require_reached(const Access& access) {
    for (const Node* loop : access.loops) require_below(loop->variable, loop->value);
    require_below(loop_.variable, loop_.value);
    if (access.is_store && access.statement->gate) problem_.require(value(access.statement->gate));
  }

  std::string text(const Access& access, const Solution& solution) const {
    std::vector<const Node*> loops = access.loops;
    loops.insert(loops.begin(), &loop_);
    std::vector<std::string> counters;
    for (const Node* loop : loops) {
      if (const auto node = unknowns().find(loop->variable); node != unknowns().end() && loop->loop.id)
        counters.push_back(loop->name() + " = " + number_text(solution.unknowns.at(node->second)));
    }
    return fmt::format("with {}, line {} {}", prose_list(counters), access.statement->line,
                       access.is_store ? "stores" : "loads");
  }

 private:
  const Node& loop_;
};

// The quotient by a free size that is the row along this axis, if its remainder is the column along the next.
Expr row_of_position(Expr place, size_t axis) {
  if (axis + 1 >= place->operands.size() || !place->buffer->strided.empty()) return nullptr;
  const Expr row = place->operands[axis];
  const Expr column = place->operands[axis + 1];
  return row->op == Op::Div && column->op == Op::Mod && row->operands == column->operands &&
                 row->operands[1]->is_free_size_formula()
             ? row
             : nullptr;
}

// The op, if the access is the load or the store of an accumulate on a whole word.
Op atomic_fold(const Access& access) {
  const Node& store = *access.statement;
  if (!store.update.is_shared() || store.update.mask || store.update.field || access.place != store.place)
    return Op::Invalid;
  std::vector<Expr> others = store.place->operands;
  others.push_back(store.update.term);
  if (store.gate) others.push_back(store.gate);
  return std::ranges::count(parts_of(others), store.place) > 0 ? Op::Invalid : store.update.fold;
}

// `a` in one iteration and `b` in a later one, in which the counter of `falling`, if given, is lower.
Clash solve(Solver& solver, const Variation& facts, const Access& a, const Access& b, const Node* falling) {
  Problem problem;
  Side first(problem, facts.loop);
  Side second(first, facts);
  problem.require(
      problem.apply(Op::CmpLt, {first.value(facts.loop.variable), second.value(facts.loop.variable)}));
  if (falling)
    problem.require(
        problem.apply(Op::CmpLt, {second.value(falling->variable), first.value(falling->variable)}));
  std::vector<Problem::Node> coordinates;
  for (size_t axis = 0; axis < a.place->operands.size(); axis++) {
    coordinates.push_back(first.value(a.place->operands[axis]));
    problem.require(problem.apply(Op::CmpEq, {coordinates.back(), second.value(b.place->operands[axis])}));
    // isl cannot see that rows and columns meet only if their positions do.
    if (const Expr one = row_of_position(a.place, axis), other = row_of_position(b.place, axis);
        one && other && one->operands[1] == other->operands[1])
      problem.require(
          problem.apply(Op::CmpEq, {first.value(one->operands[0]), second.value(other->operands[0])}));
  }
  // A schedule can move and fold the elements of any buffer but a param.
  const bool can_be_named = first.is_exact() && a.place->buffer->op == Op::Param;
  first.require_reached(a);
  second.require_reached(b);
  first.require_distinct_leaves(second);
  const Solution& solution = solver.solve(problem);
  if (solution.verdict == Solution::Verdict::Impossible) return std::nullopt;
  const std::string& buffer = a.place->buffer->name;
  if (solution.verdict == Solution::Verdict::TooHard)
    return {{fmt::format("the proof for %{} ran past its limit of steps", buffer)}};
  const std::string& total = a.place->buffer->accumulates;
  const Shape shape = a.place->buffer->shape.most();
  const std::optional<int64_t> position =
      can_be_named ? solution.position(problem, coordinates, shape) : std::nullopt;
  const std::string element = !total.empty() ? "the running result of %" + total
                              : position     ? element_text("%" + buffer, *position, shape)
                                             : "an element of %" + buffer;
  return {{first.text(a, solution) + " " + element, second.text(b, solution) + " the same element"}};
}

}  // namespace

Clash Conflicts::find(const Node& loop, Nodes first, Nodes second, const Node* falling, const Buffer* alone,
                      bool has_atomics) {
  if (loop.most_iterations() < 2) return std::nullopt;
  const Variation facts{loop};
  const auto shared = [&](Nodes nodes) {
    std::vector<Access> accesses = accesses_in(nodes);
    std::erase_if(accesses, [&](const Access& access) {
      return !facts.use.stored.contains(access.place->buffer) ||
             facts.use.allocated.contains(access.place->buffer) || (alone && access.place->buffer != alone);
    });
    return accesses;
  };
  const std::vector<Access> sources = shared(first);
  const std::vector<Access> sinks = shared(second);
  if (sources.size() * sinks.size() > 100'000) return {{"the loop has too many accesses to compare"}};
  for (const Access& a : sources) {
    for (const Access& b : sinks) {
      if (a.place->buffer != b.place->buffer || !(a.is_store || b.is_store) ||
          facts.quickly_apart(a.place, b.place) ||
          (has_atomics && atomic_fold(a) != Op::Invalid && atomic_fold(a) == atomic_fold(b)))
        continue;
      if (Clash clash = solve(solver_, facts, a, b, falling)) return clash;
    }
  }
  return std::nullopt;
}

}  // namespace uir
