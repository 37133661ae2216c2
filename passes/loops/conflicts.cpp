#include "passes/loops/conflicts.h"

#include <fmt/core.h>

#include "passes/tree/linear.h"
#include "uir/text/strings.h"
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
      return part->op == Op::Load && use.stored.contains(part->buffer);
    };
    return mentions_any(expr, inner) || (expr->is_data && std::ranges::any_of(parts_of({expr}), is_changing));
  }

  bool quickly_apart(Expr a, Expr b) const {
    for (size_t axis = 0; axis < a->operands.size(); axis++) {
      Linear fixed;
      Interval gap;
      std::array<Wide, 2> strides = {0, 0};
      for (const int side : {0, 1}) {
        const Linear sum = linear((side == 0 ? a : b)->operands[axis]);
        const Wide sign = side == 0 ? 1 : -1;
        fixed.constant += sum.constant * sign;
        for (const auto& [term, scale] : sum.terms) {
          if (term == loop.variable) {
            strides[side] = scale;
          } else if (varies(term)) {
            gap = gap + term->interval * (scale * sign);
          } else {
            fixed.add({0, {{term, scale}}}, sign);
          }
        }
      }
      if (never_meet(strides[0], strides[1], gap + fixed.interval(), loop.variable->interval)) return true;
    }
    return false;
  }
};

// One iteration, described to the solver.
class Side {
 public:
  Side(Problem& problem, const Variation& facts, Side* first)
      : problem_(problem), facts_(facts), first_(first) {}

  Problem::Node operator()(Expr expr) {
    if (const auto found = nodes_.find(expr); found != nodes_.end()) return found->second;
    if (first_ && !facts_.varies(expr)) return (*first_)(expr);
    std::optional<Problem::Node> node;
    if (expr->interval.is_point()) {
      node = problem_.constant(expr->interval.lo);
    } else if (is_arithmetic(expr->op) && !expr->may_wrap) {
      Arithmetic arithmetic{expr->op, expr->operands.back()->dtype, expr->dtype};
      for (Expr operand : expr->operands) arithmetic.operands.push_back(operand->interval);
      node = describe(problem_, arithmetic, [&](size_t k) { return (*this)(expr->operands[k]); });
    }
    is_exact_ = is_exact_ && (node || expr->is_variable());
    return nodes_[expr] = node ? *node : problem_.unknown(expr->interval);
  }

  // Whether all that has been described follows from the counters.
  bool is_exact() const { return is_exact_; }

  void require_reached(const Access& access) {
    std::vector<const Node*> loops = access.loops;
    loops.push_back(&facts_.loop);
    for (const Node* loop : loops) {
      if (!loop->is_static_loop())
        problem_.require(problem_.apply(Op::CmpLt, {(*this)(loop->variable), (*this)(loop->value)}));
    }
    if (access.is_store && access.statement->gate) problem_.require((*this)(access.statement->gate));
  }

  std::string text(const Access& access, const Solution& solution) const {
    std::vector<const Node*> loops = access.loops;
    loops.insert(loops.begin(), &facts_.loop);
    std::vector<std::string> counters;
    for (const Node* loop : loops) {
      const auto node = nodes_.find(loop->variable);
      if (node == nodes_.end() || loop->loop.label.empty() || !solution.unknowns.contains(node->second))
        continue;
      counters.push_back(loop->loop.label + " = " + number_text(solution.unknowns.at(node->second)));
    }
    return fmt::format("with {}, line {} {}", prose_list(counters), access.statement->line,
                       access.is_store ? "stores" : "loads");
  }

 private:
  Problem& problem_;
  const Variation& facts_;
  Side* first_;
  std::unordered_map<Expr, Problem::Node> nodes_;
  bool is_exact_ = true;
};

// `a` in one iteration and `b` in a later one, in which the counter of `falling`, if given, is lower.
Clash solve(Solver& solver, const Variation& facts, const Access& a, const Access& b, const Node* falling) {
  Problem problem;
  Side first(problem, facts, nullptr);
  Side second(problem, facts, &first);
  problem.require(problem.apply(Op::CmpLt, {first(facts.loop.variable), second(facts.loop.variable)}));
  if (falling)
    problem.require(problem.apply(Op::CmpLt, {second(falling->variable), first(falling->variable)}));
  std::vector<Problem::Node> coordinates;
  for (size_t axis = 0; axis < a.place->operands.size(); axis++) {
    coordinates.push_back(first(a.place->operands[axis]));
    problem.require(problem.apply(Op::CmpEq, {coordinates.back(), second(b.place->operands[axis])}));
  }
  // A schedule can move and fold the elements of any buffer but a param.
  const bool can_be_named = first.is_exact() && a.place->buffer->op == Op::Param;
  first.require_reached(a);
  second.require_reached(b);
  const Solution& solution = solver.solve(problem);
  if (solution.verdict == Solution::Verdict::Impossible) return std::nullopt;
  const std::string& buffer = a.place->buffer->name;
  if (solution.verdict == Solution::Verdict::TooHard)
    return {{fmt::format("the proof for %{} ran past its limit of steps", buffer)}};
  const std::string& total = a.place->buffer->accumulates;
  const Shape& shape = a.place->buffer->shape;
  const std::optional<int64_t> position =
      can_be_named ? solution.position(problem, coordinates, shape) : std::nullopt;
  const std::string element = !total.empty() ? "the running result of %" + total
                              : position     ? element_text("%" + buffer, *position, shape)
                                             : "an element of %" + buffer;
  return {{first.text(a, solution) + " " + element, second.text(b, solution) + " the same element"}};
}

}  // namespace

Clash Conflicts::find(const Node& loop, Nodes first, Nodes second, const Node* falling) {
  if (loop.most_iterations() < 2) return std::nullopt;
  const Variation facts{loop};
  const auto shared = [&](Nodes nodes) {
    std::vector<Access> accesses = accesses_in(nodes);
    std::erase_if(accesses, [&](const Access& access) {
      return !facts.use.stored.contains(access.place->buffer) ||
             facts.use.allocated.contains(access.place->buffer);
    });
    return accesses;
  };
  const std::vector<Access> sources = shared(first);
  const std::vector<Access> sinks = shared(second);
  if (sources.size() * sinks.size() > 100'000) return {{"the loop has too many accesses to compare"}};
  for (const Access& a : sources) {
    for (const Access& b : sinks) {
      if (a.place->buffer != b.place->buffer || !(a.is_store || b.is_store) ||
          facts.quickly_apart(a.place, b.place))
        continue;
      if (Clash clash = solve(solver_, facts, a, b, falling)) return clash;
    }
  }
  return std::nullopt;
}

}  // namespace uir
