// Proves that a formula is never negative, by taking its factors out one at a time. A minimum or a maximum is
// one of its two sides. A quotient is within 1 of its fraction. And once only sizes are left, the formula is
// least at an end of each one's range. It has a budget of steps, so it gives the same answer on every
// machine.
#include "interval/formula.h"

namespace uir {
namespace {

// A formula as rest + scale * factor.
struct Parted {
  Factor factor;
  Formula rest;
  Formula scale = {};
};

Parted parted(const Formula& formula, const Factor& factor) {
  Parted parts{factor, formula.constant};
  for (const auto& [factors, scale] : formula.terms) {
    Product product = factors;
    const auto found = std::find(product.begin(), product.end(), factor);
    Formula& part = found == product.end() ? parts.rest : parts.scale;
    if (found != product.end()) product.erase(found);
    part.add(Formula(product), scale);
  }
  return parts;
}

// Outer factors go before those that they hold. Those that need both sides proved go first, since they lose
// nothing.
Factor next_factor(const Formula& formula) {
  std::optional<std::pair<std::pair<bool, size_t>, Factor>> best;
  for (const auto& [product, scale] : formula.terms) {
    for (const Factor& factor : product) {
      const std::pair rank(factor->op == (scale > 0 ? Op::Min : Op::Max), factor->weight);
      if (!best || best->first < rank) best.emplace(rank, factor);
    }
  }
  return best.value().second;
}

class SignProof {
 public:
  explicit SignProof(const SizeLimits& limits) : limits_(limits) {}

  bool holds(const Formula& formula) {
    if (formula.range(limits_).lo >= 0) return true;
    if (formula.is_constant() || --steps_left_ < 0 || is_unwieldy(formula) || fails_at_a_corner(formula))
      return false;
    const auto [factor, rest, scale] = parted(formula, next_factor(formula));
    const auto with = [&, &rest = rest, &scale = scale](const Formula& value) {
      return holds(rest + scale * value);
    };
    const Interval sign = scale.range(limits_);
    if (factor->op == Op::Min || factor->op == Op::Max) {
      const bool either_will_do = factor->op == Op::Min ? sign.hi <= 0 : sign.lo >= 0;
      return either_will_do ? with(factor->a) || with(factor->b) : with(factor->a) && with(factor->b);
    }
    if (factor->op == Op::Div &&
        (sign.lo >= 0 || sign.hi <= 0)) {  // an integer that is above -1 is not negative
      const Formula& by = factor->b;
      if (holds(by * (rest + 1) + scale * (sign.lo >= 0 ? factor->a - by + 1 : factor->a) - 1)) return true;
    }
    const Interval ends = Formula(Product{factor}).range(limits_);
    return (sign.hi <= 0 || with(ends.lo)) && (sign.lo >= 0 || with(ends.hi));
  }

 private:
  static bool is_unwieldy(const Formula& formula) {
    const auto is_huge = [](Wide number) { return Interval::point(number).magnitude() > Wide{1} << 62; };
    return formula.weight() > 400 || is_huge(formula.constant) ||
           std::ranges::any_of(formula.terms, [&](const auto& term) { return is_huge(term.second); });
  }

  bool fails_at_a_corner(const Formula& formula) const {
    return std::ranges::any_of(std::array{&Interval::lo, &Interval::hi}, [&](Wide Interval::*end) {
      return formula
                 .range([&](const FreeSize& size) {
                   const auto limit = limits_.find(size.id);
                   return Interval::point(
                       (limit == limits_.end() ? Interval{size.least, size.most} : limit->second).*end);
                 })
                 .hi < 0;
    });
  }

  const SizeLimits& limits_;
  int steps_left_ = 200;
};

}  // namespace

bool at_most(const Formula& a, const Formula& b, const SizeLimits& limits) {
  return a.is_constant() && b.is_constant() ? a.constant <= b.constant : SignProof(limits).holds(b - a);
}

}  // namespace uir
