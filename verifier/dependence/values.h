// The analyses of this folder work on a program's statements, and also on the passes' expressions. They see
// either through a class like ProgramValues; the other one is TreeValues, in passes/tree/linear.h.
#pragma once

#include "uir/affine.h"
#include "verifier/analysis.h"

namespace uir {

// What the proofs know of an origin, whose operands are an index and a list of leaves.
struct LeafAxis {
  size_t axis;
  int64_t extent;    // of a leaf, which the origin is a multiple of
  size_t long_axes;  // how many axes of the buffer have room for several leaves
};

inline LeafAxis leaf_axis(const Analysis& analysis, Id origin) {
  const Id buffer = analysis.subject_of(origin);
  const Shape counts = analysis.leaf_counts(buffer);
  return {analysis.axis(origin), analysis.leaf_shape(buffer)[analysis.axis(origin)],
          counts.size() - std::ranges::count(counts, 1)};
}

struct ProgramValues {
  using Value = Id;
  using Order = std::less<Id>;

  const Analysis& analysis;

  Op op(Id id) const { return analysis[id].op; }
  DType dtype(Id id) const { return analysis.dtype(id); }
  Interval interval(Id id) const { return analysis.interval(id); }
  Reach reach(Id id) const { return analysis.reach(id); }
  bool may_wrap(Id id) const { return analysis.facts[id].may_wrap; }
  size_t arity(Id id) const { return analysis[id].operands.size(); }
  Id operand(Id id, size_t position) const { return analysis[id].operand(position); }

  LeafAxis leaf_axis(Id origin) const { return uir::leaf_axis(analysis, origin); }

  // Whether an affine form may look into the value. Huge ones stay whole, which keeps all products within
  // Wide.
  bool opens(Id id) const {
    const auto is_modest = [&](const Operand& operand) {
      return !is_float(dtype(operand.id)) && interval(operand.id).magnitude() < Wide{1} << 40;
    };
    return is_arithmetic(op(id)) && is_integer(dtype(id)) &&
           std::ranges::all_of(analysis[id].operands, is_modest);
  }
};

template <class Values>
using AffineOf = Affine<typename Values::Value, typename Values::Order>;

// Adds a multiple of a value to a sum. It looks through add, sub, neg, cast and mul by a constant, where they
// cannot wrap. `budget` keeps long or much-shared sums from taking long.
template <class Values>
void add_expanded(const Values& values, typename Values::Value value, Wide scale, AffineOf<Values>& sum,
                  int& budget) {
  const auto is_small = [](Interval number) {
    return number.is_point() && number.magnitude() < Wide{1} << 31;
  };
  const auto operand = [&](size_t k) { return values.operand(value, k); };
  const Op op = values.op(value);
  const bool open =
      !values.may_wrap(value) && is_small(Interval::point(scale)) && values.opens(value) && budget-- > 0;
  if (values.interval(value).is_point()) {
    sum.constant += values.interval(value).lo * scale;
  } else if (open && (op == Op::Add || op == Op::Sub)) {
    add_expanded(values, operand(0), scale, sum, budget);
    add_expanded(values, operand(1), op == Op::Add ? scale : -scale, sum, budget);
  } else if (open && (op == Op::Neg || op == Op::Cast)) {
    add_expanded(values, operand(0), op == Op::Neg ? -scale : scale, sum, budget);
  } else if (open && op == Op::Mul && is_small(values.interval(operand(1)))) {
    add_expanded(values, operand(0), scale * values.interval(operand(1)).lo, sum, budget);
  } else if (open && op == Op::Mul && is_small(values.interval(operand(0)))) {
    add_expanded(values, operand(1), scale * values.interval(operand(0)).lo, sum, budget);
  } else {
    sum.add_term(value, scale);
  }
}

inline constexpr int kMostExpanded = 48;

// The same sum, with atoms that are no sums themselves.
template <class Values>
AffineOf<Values> expanded(const Values& values, const AffineOf<Values>& sum) {
  AffineOf<Values> result{sum.constant};
  for (const auto& [value, scale] : sum.terms) {
    AffineOf<Values> own;
    int budget = kMostExpanded;
    add_expanded(values, value, 1, own, budget);
    result.add(own, scale);
  }
  return result;
}

template <class Values>
Interval interval_of(const Values& values, const AffineOf<Values>& sum) {
  Interval total = Interval::point(sum.constant);
  for (const auto& [value, scale] : sum.terms) total = total + values.interval(value) * scale;
  return total;
}

// The same, with what the terms' ends have in common cancelled.
template <class Values>
Reach reach_of(const Values& values, const AffineOf<Values>& sum) {
  const Interval known = interval_of(values, sum);
  if (std::ranges::none_of(sum.terms,
                           [&](const auto& term) { return values.reach(term.first).ends != nullptr; }))
    return {known};
  Ends ends{sum.constant, sum.constant};
  for (const auto& [value, scale] : sum.terms) {
    const Reach own = values.reach(value);
    ends.lo.add(scale > 0 ? own.lo() : own.hi(), scale);
    ends.hi.add(scale > 0 ? own.hi() : own.lo(), scale);
    ends.limits = joint_limits(std::move(ends.limits), own.limits());
  }
  return Reach::of(std::move(ends), known);
}

// An index as row * pitch + column, for a pitch that is a formula.
template <class Values>
struct RowAndColumn {
  Formula pitch;
  AffineOf<Values> row = {};
  AffineOf<Values> column = {};
};

// For i*w + j, if j plus `more` stays below w. Then two such indices are equal only if both parts are.
template <class Values>
std::optional<RowAndColumn<Values>> by_rows(const Values& values, const AffineOf<Values>& index,
                                            const Reach& more = {}) {
  std::optional<RowAndColumn<Values>> parts;
  AffineOf<Values> column = index;
  for (const auto& [term, scale] : index.terms) {
    for (size_t k = 0;
         k < 2 && values.op(term) == Op::Mul && !values.may_wrap(term) && column.terms.contains(term); k++) {
      const Reach factor = values.reach(values.operand(term, 1 - k));
      if (!factor.is_exact() || factor.lo().is_constant() || values.reach(term).is_exact()) continue;
      if (!parts) parts = {factor.lo() * scale};
      if (parts->pitch != factor.lo() * scale) continue;
      parts->row.add(expanded(values, AffineOf<Values>().add_term(values.operand(term, k), 1)));
      column.terms.erase(term);
    }
  }
  if (!parts || !(reach_of(values, column) + more).is_within(parts->pitch - 1)) return std::nullopt;
  parts->column = std::move(column);
  return parts;
}

}  // namespace uir
