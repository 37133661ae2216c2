// First the quick test. Each loop and gate gives facts, such as that 10 - (4o + n) is positive, and a fact
// that shares terms with an index bounds it more tightly than its interval does. Then isl.
#include "passes/tree/index_proof.h"

#include "interval/rules.h"
#include "passes/tree/walk.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/limits.h"
#include "verifier/dependence/describe.h"
#include "verifier/dependence/formula_nodes.h"

namespace uir {
namespace {

void assume_true(Expr condition, std::vector<Linear>& facts);

// That `low` is at most `high`.
void assume_at_most(const Linear& low, Expr high, std::vector<Linear>& facts) {
  const std::vector<Expr>& in = high->operands;
  if (high->op == Op::Min) {
    for (Expr operand : in) assume_at_most(low, operand, facts);
  } else if (high->op == Op::Cast && in[0]->dtype == DType::Bool && interval_of(low).lo > 0) {
    assume_true(in[0], facts);
  } else if (const Linear room = linear(high).add(low, -1); interval_of(room).lo < 0) {
    facts.push_back(room);
  }
}

void assume_true(Expr condition, std::vector<Linear>& facts) {
  const std::vector<Expr>& in = condition->operands;
  if (condition->op == Op::And) {
    for (Expr operand : in) assume_true(operand, facts);
  } else if (is_comparison(condition->op) && condition->op != Op::CmpNe && in[0]->dtype == DType::I32) {
    assume_at_most(linear(in[0]).add({condition->op == Op::CmpLt ? 1 : 0}), in[1], facts);
    if (condition->op == Op::CmpEq) assume_at_most(linear(in[1]), in[0], facts);
  }
}

// What a bound has loaded may have changed by the time that an index loads it.
bool is_telling(const Node* loop) { return loop && !loop->is_static_loop() && !reads_memory(loop->value); }

Interval common_part(Interval a, Interval b) {
  return a.meets(b) ? Interval{std::max(a.lo, b.lo), std::min(a.hi, b.hi)} : a;
}

}  // namespace

void IndexProof::enter(const Node& loop) {
  scopes_.push_back({&loop, scopes_.back().facts});
  if (is_telling(&loop)) assume_at_most(linear(loop.variable).add({1}), loop.value, scopes_.back().facts);
}

Interval IndexProof::narrowed(Expr expr, const Facts& facts) const {
  std::unordered_map<Expr, Interval> known;
  return facts.empty() && !expr->is_data ? expr->interval : narrowed(expr, facts, known);
}

Interval IndexProof::narrowed(Expr expr, const Facts& facts,
                              std::unordered_map<Expr, Interval>& known) const {
  if (is_float(expr->dtype) || expr->is_constant()) return expr->interval;
  if (const auto found = known.find(expr); found != known.end()) return found->second;
  Interval result = lets_.contains(expr) ? lets_.at(expr) : expr->interval;
  if (is_arithmetic(expr->op)) {
    std::array<Interval, 3> operands{};
    std::ranges::transform(expr->operands, operands.begin(),
                           [&](Expr operand) { return narrowed(operand, facts, known); });
    result =
        common_part(result, derive(expr->op, expr->operands.back()->dtype, expr->dtype, operands).interval);
  }
  const Linear sum = expr->dtype == DType::I32 ? linear(expr) : Linear();
  for (const Linear& fact : facts) {
    for (const auto& [term, scale] : fact.terms) {
      const Wide times = sum.scale_of(term) / scale;  // the sum is `times` the fact, and a rest
      if (times == 0) continue;
      const Interval rest = interval_of(Linear(sum).add(fact, -times));
      result = common_part(result, times > 0 ? Interval{rest.lo, result.hi} : Interval{result.lo, rest.hi});
    }
  }
  return known[expr] = result;
}

bool IndexProof::is_plainly_at_most(Expr index, Expr last, const Facts& facts) const {
  if (narrowed(index, facts).hi <= last->interval.lo) return true;
  if (last->is_constant()) return false;
  // What is left, once some fact has been used up, may be plain by its ends.
  const Linear room = linear(last).add(linear(index), -1);
  return interval_of(room).lo >= 0 || std::ranges::any_of(facts, [&](const Linear& fact) {
           return std::ranges::any_of(fact.terms, [&](const auto& term) {
             const Wide times = room.scale_of(term.first) / term.second;
             return times > 0 && interval_of(Linear(room).add(fact, -times)).lo >= 0;
           });
         });
}

bool IndexProof::stays_within(Expr index, Expr last, Expr gate, const std::string& what) {
  const std::tuple question(index, last, gate);
  if (std::ranges::any_of(scopes_, [&](const Scope& scope) { return scope.proved.contains(question); }))
    return true;
  Facts facts = scopes_.back().facts;
  if (gate) assume_true(gate, facts);
  const bool is_plain = narrowed(index, facts).lo >= 0 && is_plainly_at_most(index, last, facts);
  if (!is_plain && !is_within_by_rows(index, last, gate) && !ask_solver(index, last, gate, facts, what))
    return false;
  scopes_.back().proved.insert(question);
  return true;
}

// isl cannot multiply or divide by a free size. But i*b + j is below a*b if i is below a and j below b; and
// the other way about.
bool IndexProof::is_within_by_rows(Expr index, Expr last, Expr gate) {
  if (!last->reach().is_exact() || index->may_wrap) return false;
  const Formula extent = last->reach().lo() + 1;
  const auto is_pitch = [](Expr expr) { return expr->is_free_size_formula() && expr->interval.lo > 0; };
  const auto is_below = [&](Expr part, const Formula& limit) {
    return limit.range().hi <= kMaxExtent && stays_within(part, exprs_.integer(limit - 1), gate, "");
  };
  if (index->op == Op::Mod && is_pitch(index->operands[1]))
    return at_most(index->operands[1]->ends->lo, extent) && is_below(index->operands[0], kMaxExtent);
  const Linear sum = linear(index);
  return std::ranges::any_of(sum.terms, [&](const auto& term) {
    const auto [part, scale] = term;
    if ((part->op != Op::Mul && part->op != Op::Div) || part->may_wrap || part->is_free_size_formula())
      return false;
    const size_t side = part->op == Op::Div || is_pitch(part->operands[1]) ? 1 : 0;
    Linear rest = sum;
    rest.terms.erase(part);
    if (!is_pitch(part->operands[side]) || !fits(rest, DType::I32)) return false;
    const Formula& pitch = part->operands[side]->ends->lo;
    const Expr column = sum_of(exprs_, rest, DType::I32);
    if (part->op == Op::Mul) {
      return scale > 0 && is_below(part->operands[1 - side], extent / (pitch * scale)) &&
             is_below(column, pitch * scale);
    }
    const Formula room =
        scale > 0 ? (extent - 1 - column->reach().hi()) / scale : column->reach().lo() / -scale;
    return column->reach().is_within(extent - 1) && is_below(part->operands[0], (room + 1) * pitch);
  });
}

bool IndexProof::ask_solver(Expr index, Expr last, Expr gate, const Facts& facts, const std::string& what) {
  Problem problem;
  Description<TreeValues> iteration({}, problem);
  const auto is_within = [&](Problem::Node node, Wide lo, Problem::Node hi) {
    return problem.apply(Op::And, {problem.apply(Op::CmpLe, {problem.constant(lo), node}),
                                   problem.apply(Op::CmpLe, {node, hi})});
  };
  problem.require(problem.apply(Op::Not, {is_within(iteration.value(index), 0, iteration.value(last))}));
  if (gate) problem.require(iteration.value(gate));
  bool exact = true;
  for (auto scope = scopes_.rbegin(); scope->loop; ++scope) {
    if (is_telling(scope->loop)) iteration.require_below(scope->loop->variable, scope->loop->value);
    exact = exact && !reads_memory(scope->loop->value);
  }
  std::vector<Expr> counters;
  FormulaNodes formulas(problem);
  for (const auto& [unknown, node] : iteration.unknowns()) {
    if (unknown->ends) {
      problem.require(problem.apply(Op::CmpLe, {formulas(unknown->ends->lo), node}));
      problem.require(problem.apply(Op::CmpLe, {node, formulas(unknown->ends->hi)}));
    }
    if (unknown->is_variable() && !unknown->is_data) {
      counters.push_back(unknown);
    } else {
      const Interval known = narrowed(unknown, facts);
      problem.require(is_within(node, known.lo, problem.constant(known.hi)));
      exact = false;
    }
  }
  const Solution& solution = solver_.solve(problem);
  if (solution.verdict != Solution::Verdict::Possible || !exact || what.empty())
    return solution.verdict == Solution::Verdict::Impossible;
  std::vector<std::string> values;
  values.reserve(counters.size());
  for (Expr counter : counters)
    values.push_back(fmt::format("{} = {}", counter->name,
                                 number_text(solution.unknowns.at(iteration.unknowns().at(counter)))));
  throw fault("a pass made a program that leaves its buffer: {} is outside [0, {}]{}", what,
              last->reach().lo().text(), values.empty() ? "" : ", with " + prose_list(values));
}

}  // namespace uir
