#include "interval/reach.h"

#include <set>

namespace uir {
namespace {

constexpr size_t kHeaviestEnd = 60;

// Compiled code works an end out in i64. A sum may wrap on its way, but not what is divided or compared.
bool can_be_worked_out(const Formula& end) {
  const auto fits = [](const Formula& part) {
    return Interval::whole(DType::I64).holds(part.range()) && can_be_worked_out(part);
  };
  return std::ranges::all_of(end.terms, [&](const auto& term) {
    return std::ranges::all_of(
        term.first, [&](const Factor& one) { return one->size || (fits(one->a) && fits(one->b)); });
  });
}

bool can_be_kept(const Formula& end) { return end.weight() <= kHeaviestEnd && can_be_worked_out(end); }

// For an end that two others each bound. So a clamp proves its limit, however intricate its operand is.
Formula or_lighter(const Formula& end, const Formula& a, const Formula& b) {
  return can_be_kept(end) ? end : a.weight() < b.weight() ? a : b;
}

Ends ends_of(const Reach& reach) { return {reach.lo(), reach.hi(), reach.limits()}; }

// The rules for ends, where both operands exist.
class EndRules {
 public:
  explicit EndRules(SizeLimits limits) : limits_(std::move(limits)) {}

  std::optional<Ends> apply(Op op, const Ends& a, const Ends& b, const Ends& c) const {
    switch (op) {
      case Op::Add: return between(a.lo + b.lo, a.hi + b.hi);
      case Op::Sub: return between(a.lo - b.hi, a.hi - b.lo);
      case Op::Neg: return between(0 - a.hi, 0 - a.lo);
      case Op::Abs: return between(most(most(a.lo, 0 - a.hi), 0), most(a.hi, 0 - a.lo));
      case Op::Min: return between(least(a.lo, b.lo), ceiling(a.hi, b.hi));
      case Op::Max: return between(floor(a.lo, b.lo), most(a.hi, b.hi));
      case Op::Clamp: return between(least(floor(a.lo, b.lo), c.lo), ceiling(most(a.hi, b.hi), c.hi));
      case Op::Where: return between(least(b.lo, c.lo), most(b.hi, c.hi));
      case Op::Mul: return product(a, b);
      case Op::Div: return quotient(a, b);
      case Op::Mod: return remainder(a, b);
      case Op::Shl:
      case Op::Shr: return shifted(op, a, b);
      case Op::Cast: return a;
      default: return std::nullopt;
    }
  }

 private:
  Ends between(Formula lo, Formula hi) const { return {std::move(lo), std::move(hi), limits_}; }
  Formula least(const Formula& a, const Formula& b) const { return lesser(a, b, limits_); }
  Formula most(const Formula& a, const Formula& b) const { return greater(a, b, limits_); }
  Formula ceiling(const Formula& a, const Formula& b) const { return or_lighter(least(a, b), a, b); }
  Formula floor(const Formula& a, const Formula& b) const { return or_lighter(most(a, b), a, b); }
  bool is_natural(const Ends& a) const { return at_most(0, a.lo, limits_); }

  std::optional<Ends> product(const Ends& a, const Ends& b) const {
    if (is_natural(b)) return between(least(a.lo * b.lo, a.lo * b.hi), most(a.hi * b.hi, a.hi * b.lo));
    if (at_most(b.hi, 0, limits_)) return product({0 - a.hi, 0 - a.lo}, {0 - b.hi, 0 - b.lo});
    return is_natural(a) || at_most(a.hi, 0, limits_) ? product(b, a) : std::nullopt;
  }

  // The language's quotient rounds toward zero.
  Formula truncated(const Formula& a, const Formula& by) const {
    return at_most(0, a, limits_) ? a / by : most(a, 0) / by - most(0 - a, 0) / by;
  }

  std::optional<Ends> quotient(const Ends& a, const Ends& b) const {
    if (!at_most(1, b.lo) || !at_most(1, b.hi) || (b.lo != b.hi && !is_natural(a))) return std::nullopt;
    return between(truncated(a.lo, b.hi), truncated(a.hi, b.lo));
  }

  std::optional<Ends> remainder(const Ends& a, const Ends& b) const {
    if (!at_most(1, b.lo)) return std::nullopt;
    if (a.lo != a.hi || b.lo != b.hi)
      return is_natural(a) ? between(0, ceiling(a.hi, b.hi - 1)) : between(1 - b.hi, b.hi - 1);
    const Formula rest = a.lo - truncated(a.lo, b.lo) * b.lo;
    return between(rest, rest);
  }

  std::optional<Ends> shifted(Op op, const Ends& a, const Ends& count) const {
    if (count.lo != count.hi || !count.lo.is_constant() || !Interval{0, 30}.holds(count.lo.constant))
      return std::nullopt;
    const Wide power = Wide{1} << count.lo.constant;
    return op == Op::Shl ? between(a.lo * power, a.hi * power) : between(a.lo / power, a.hi / power);
  }

  SizeLimits limits_;
};

// The least value of each size at which the bound can be positive.
SizeLimits limits_for_running(const Formula& bound, SizeLimits limits) {
  std::set<Id> seen;
  bound.for_each_size([&](const FreeSize& size) {
    if (!seen.insert(size.id).second) return;
    SizeLimits trial = limits;
    Interval& tried = trial.try_emplace(size.id, Interval{size.least, size.most}).first->second;
    const Wide first = tried.lo;
    Wide runs = size.most;  // perhaps
    Wide idle = first - size.multiple;
    while (runs - idle > size.multiple) {
      tried.hi =
          idle == first - size.multiple ? first : idle + (runs - idle) / size.multiple / 2 * size.multiple;
      (bound.range(trial).hi <= 0 ? idle : runs) = tried.hi;
    }
    if (runs > first) limits[size.id] = {runs, size.most};
  });
  return limits;
}

}  // namespace

SizeLimits joint_limits(SizeLimits a, const SizeLimits& b) {
  for (const auto& [size, limit] : b) {
    Interval& own = a.try_emplace(size, limit).first->second;
    own.lo = std::max(own.lo, limit.lo);
  }
  return a;
}

Reach Reach::of(Ends ends, Interval known) {
  if (!can_be_kept(ends.lo)) ends.lo = known.lo;
  if (!can_be_kept(ends.hi)) ends.hi = known.hi;
  Interval tight = {std::max(known.lo, ends.lo.range(ends.limits).lo),
                    std::min(known.hi, ends.hi.range(ends.limits).hi)};
  for (const Wide sign : {1, 0}) {
    if (tight.lo < sign && tight.hi >= sign && at_most(sign, ends.lo, ends.limits)) tight.lo = sign;
    if (tight.hi > -sign && tight.lo <= -sign && at_most(ends.hi, -sign, ends.limits)) tight.hi = -sign;
  }
  if (tight.lo > tight.hi) tight = known;  // its loop never runs
  if (tight.is_point() || ends.lo.is_constant()) ends.lo = tight.lo;
  if (tight.is_point() || ends.hi.is_constant()) ends.hi = tight.hi;
  if (ends.lo.is_constant() && ends.hi.is_constant() && ends.limits.empty()) return {tight};
  return {tight, std::make_shared<Ends>(std::move(ends))};
}

const SizeLimits& Reach::limits() const {
  static const SizeLimits none;
  return ends ? ends->limits : none;
}

bool Reach::is_within(const Formula& last) const {
  return (interval.lo >= 0 || at_most(0, lo(), limits())) &&
         (at_most(interval.hi, last, limits()) || at_most(hi(), last, limits()));
}

std::string Reach::text() const { return "[" + lo().text() + ", " + hi().text() + "]"; }

Reach operator+(const Reach& a, const Reach& b) {
  return reach_of(Op::Add, {a.interval + b.interval}, std::array{a, b});
}

Reach operator*(const Reach& a, const Reach& b) {
  return reach_of(Op::Mul, {hull(a.interval * b.interval.lo, a.interval * b.interval.hi)}, std::array{a, b});
}

// An end of one need only lie beyond the other's at the sizes for which the other exists.
Reach hull(const Reach& a, const Reach& b) {
  const Interval known = hull(a.interval, b.interval);
  if (!a.ends && !b.ends) return {known};
  Ends ends{at_most(a.lo(), b.lo(), b.limits())   ? a.lo()
            : at_most(b.lo(), a.lo(), a.limits()) ? b.lo()
                                                  : lesser(a.lo(), b.lo()),
            at_most(b.hi(), a.hi(), b.limits())   ? a.hi()
            : at_most(a.hi(), b.hi(), a.limits()) ? b.hi()
                                                  : greater(a.hi(), b.hi())};
  for (const auto& [size, limit] : a.limits()) {
    if (b.limits().contains(size)) ends.limits[size] = hull(limit, b.limits().at(size));
  }
  return Reach::of(std::move(ends), known);
}

Reach reach_of(Op op, const Derived& derived, std::span<const Reach> operands) {
  const auto has_ends = [](const Reach& operand) { return operand.ends != nullptr; };
  if (std::ranges::none_of(operands, has_ends)) return {derived.interval};
  SizeLimits limits;
  for (const Reach& operand : operands) limits = joint_limits(std::move(limits), operand.limits());
  const std::optional<Ends> ends =
      derived.may_wrap
          ? std::nullopt
          : EndRules(limits).apply(op, ends_of(operands[0]), ends_of(operands[operands.size() / 2]),
                                   ends_of(operands.back()));
  return Reach::of(ends.value_or(Ends{derived.interval.lo, derived.interval.hi, limits}), derived.interval);
}

Reach counter_reach(const Reach& bound) {
  const Interval known = counter_interval(bound.interval);
  if (!bound.ends) return {known};
  return Reach::of({0, bound.hi() - 1, limits_for_running(bound.hi(), bound.limits())}, known);
}

}  // namespace uir
