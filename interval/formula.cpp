#include "interval/formula.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "text/strings.h"

namespace uir {
namespace {

// Far outside every dtype, and yet sums of such numbers fit.
constexpr Wide kVast = Wide{1} << 100;

Interval times(Interval a, Interval b) {
  const auto corner = [](Wide x, Wide y) {
    const double rough = static_cast<double>(x) * static_cast<double>(y);
    return std::fabs(rough) < 0x1p100 ? x * y : rough < 0 ? -kVast : kVast;
  };
  const auto [lo, hi] =
      std::minmax({corner(a.lo, b.lo), corner(a.lo, b.hi), corner(a.hi, b.lo), corner(a.hi, b.hi)});
  return {lo, hi};
}

Interval range_of_factor(const Factor& factor, const std::function<Interval(const FreeSize&)>& range_of) {
  if (factor->size) {
    const Interval own = range_of(*factor->size);
    return {ceil_div(own.lo, factor->size->multiple), floor_div(own.hi, factor->size->multiple)};
  }
  const Interval a = factor->a.range(range_of);
  const Interval b = factor->b.range(range_of);
  if (factor->op == Op::Min) return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
  if (factor->op == Op::Max) return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
  const Interval by = {std::max<Wide>(b.lo, 1), std::max<Wide>(b.hi, 1)};
  return {std::max<Wide>(a.lo, 0) / by.hi, std::max<Wide>(a.hi, 0) / by.lo};
}

Formula compound(Op op, const Formula& a, const Formula& b) {
  return Formula(
      Product{{std::make_shared<FactorNode>(FactorNode{op, a, b, {}, 1 + a.weight() + b.weight()})}});
}

// The one spelling has the constant outside: min(n + 2, 10) is min(n, 8) + 2. Neither side is always
// the answer, so of the two constants in min(min(n, 8), 6) it is the outer that counts.
Formula extreme(Op op, const Formula& a, const Formula& b) {
  if (a.is_constant() || (!b.is_constant() && b.terms < a.terms)) return extreme(op, b, a);
  if (const auto& [product, scale] = *a.terms.begin();
      b.is_constant() && a.terms.size() == 1 && product.size() == 1 && scale == 1) {
    if (const Factor& inner = product[0]; inner->op == op && inner->b.is_constant())
      return extreme(op, inner->a + a.constant, b);
  }
  return compound(op, a - a.constant, b - a.constant) + a.constant;
}

// Whole multiples of the divisor leave the quotient, and so do the factors that it shares with all that
// stays.
Formula over_constant(const Formula& a, Wide by) {
  Formula whole;
  Formula rest;
  auto common = static_cast<int64_t>(by);
  for (const auto& [product, scale] : a.terms) {
    whole.add_term(product, scale / by);
    rest.add_term(product, scale % by);
    common = std::gcd(common, static_cast<int64_t>(scale % by));
  }
  if (rest.is_constant()) return whole + floor_div(a.constant, by);
  by /= common;
  for (auto& term : rest.terms) term.second /= common;
  const Wide constant = floor_div(a.constant, common);
  rest.constant = constant - floor_div(constant, by) * by;
  const Wide lift = std::max<Wide>(ceil_div(-rest.range().lo, by), 0);
  rest.constant += lift * by;
  whole.constant = floor_div(constant, by) - lift;
  if (const Interval reach = rest.range(); reach.lo / by == reach.hi / by) return whole + reach.lo / by;
  if (const auto& [product, scale] = *rest.terms.begin();
      rest.terms.size() == 1 && product.size() == 1 && scale == 1) {
    const Factor& inner = product[0];
    if (inner->op == Op::Div && inner->b.is_constant() && inner->b.constant * by <= INT32_MAX)
      return whole + (inner->a + inner->b * rest.constant) / (inner->b * by);
  }
  return whole + compound(Op::Div, rest, by);
}

// The quotient, if dividing term by term leaves nothing over.
std::optional<Formula> exact_quotient(Formula a, const Formula& b) {
  const auto leading = [](const Formula& sum) {
    return *std::ranges::max_element(
        sum.terms, {}, [](const auto& term) { return std::pair(term.first.size(), term.first); });
  };
  const auto [divisor, by] = leading(b);
  Formula quotient;
  for (int steps = 0; !a.is_constant() && steps < 64; steps++) {
    const auto [product, scale] = leading(a);
    if (scale % by != 0 || !std::includes(product.begin(), product.end(), divisor.begin(), divisor.end()))
      break;
    Product left;
    std::set_difference(product.begin(), product.end(), divisor.begin(), divisor.end(),
                        std::back_inserter(left));
    const Formula part = Formula(left) * (scale / by);
    quotient = quotient + part;
    a = a - part * b;
  }
  return a == 0 ? std::optional(quotient) : std::nullopt;
}

}  // namespace

bool Factor::operator<(const Factor& other) const {
  if (node == other.node) return false;
  if (node->size && other->size) return node->size->id < other->size->id;
  return std::tie(node->op, node->a, node->b) < std::tie(other->op, other->a, other->b);
}

bool Factor::operator==(const Factor& other) const {
  if (node == other.node) return true;
  if (node->size && other->size) return node->size->id == other->size->id;
  return node->op == other->op && node->a == other->a && node->b == other->b;
}

Formula::Formula(const FreeSize& size) {
  if (size.least == size.most) constant = size.least;
  if (size.least < size.most)
    add_term({{std::make_shared<FactorNode>(FactorNode{.op = Op::Free, .size = size})}}, size.multiple);
}

Formula::Formula(const Product& product) : Affine{product.empty() ? 1 : 0} {
  if (!product.empty()) add_term(product, 1);
}

Interval Formula::range(const std::function<Interval(const FreeSize&)>& range_of) const {
  Interval total = Interval::point(constant);
  for (const auto& [product, scale] : terms) {
    Interval term = Interval::point(scale);
    for (const Factor& factor : product) term = times(term, range_of_factor(factor, range_of));
    total = total + term;
  }
  return total;
}

Interval Formula::range(const SizeLimits& limits) const {
  return range([&](const FreeSize& size) {
    const auto limit = limits.find(size.id);
    return limit == limits.end() ? Interval{size.least, size.most} : limit->second;
  });
}

int64_t Formula::most() const {
  return static_cast<int64_t>(std::clamp<Wide>(is_constant() ? constant : range().hi, INT64_MIN, INT64_MAX));
}

int64_t Formula::typical() const {
  const Wide value = range([](const FreeSize& size) { return Interval::point(size.typical); }).lo;
  return static_cast<int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

void Formula::for_each_size(const std::function<void(const FreeSize&)>& visit) const {
  for (const auto& term : terms) {
    for (const Factor& factor : term.first) {
      if (factor->size) visit(*factor->size);
      factor->a.for_each_size(visit);
      factor->b.for_each_size(visit);
    }
  }
}

size_t Formula::weight() const {
  size_t total = 0;
  for (const auto& term : terms) {
    for (const Factor& factor : term.first) total += factor->weight;
  }
  return total;
}

std::string Formula::text(const std::function<std::string(const FreeSize&)>& name_of,
                          std::string_view prefix) const {
  const auto enclosed = [&](const Formula& part) {
    const std::string inner = part.text(name_of, prefix);
    return inner.find_first_of(" */") == std::string::npos ? inner : "(" + inner + ")";
  };
  std::vector<std::pair<std::string, bool>> parts;  // each with whether it is taken away
  for (auto [product, scale] : terms) {
    std::vector<std::string> factors;
    const bool is_alone = product.size() == 1 && Interval::point(scale).magnitude() == 1;
    for (const Factor& factor : product) {
      if (factor->size && scale % factor->size->multiple == 0) {
        scale /= factor->size->multiple;
        factors.push_back(name_of(*factor->size));
      } else if (factor->op == Op::Min || factor->op == Op::Max) {
        factors.push_back(fmt::format("{}{}({}, {})", prefix, uir::name_of(factor->op),
                                      factor->a.text(name_of, prefix), factor->b.text(name_of, prefix)));
      } else {
        const std::string quotient =
            factor->size ? fmt::format("{}/{}", name_of(*factor->size), factor->size->multiple)
                         : enclosed(factor->a) + "/" + enclosed(factor->b);
        factors.push_back(is_alone ? quotient : "(" + quotient + ")");
      }
    }
    if (scale != 1 && scale != -1)
      factors.insert(factors.begin(), number_text(Interval::point(scale).magnitude()));
    parts.emplace_back(join(factors, "*"), scale < 0);
  }
  if (constant != 0 || parts.empty())
    parts.emplace_back(number_text(Interval::point(constant).magnitude()), constant < 0);
  std::stable_partition(parts.begin(), parts.end(), [](const auto& part) { return !part.second; });
  std::string all;
  for (const auto& [part, is_taken] : parts)
    all += (all.empty() ? (is_taken ? "-" : "") : is_taken ? " - " : " + ") + part;
  return all;
}

std::string Formula::text() const {
  return text([](const FreeSize& size) { return "%" + excerpt(size.name); }, "");
}

Formula operator+(Formula a, const Formula& b) {
  a.add(b);
  return a;
}

Formula operator-(Formula a, const Formula& b) {
  a.add(b, -1);
  return a;
}

Formula operator*(const Formula& a, const Formula& b) {
  Formula result;
  result.add(b, a.constant);
  for (const auto& [product, scale] : a.terms) {
    result.add_term(product, scale * b.constant);
    for (const auto& [other, other_scale] : b.terms) {
      Product both;
      std::merge(product.begin(), product.end(), other.begin(), other.end(), std::back_inserter(both));
      result.add_term(both, scale * other_scale);
    }
  }
  return result;
}

Formula operator/(const Formula& a, const Formula& b) {
  if (b.is_constant())
    return a.is_constant() ? floor_div(a.constant, b.constant) : over_constant(a, b.constant);
  if (const std::optional<Formula> exact = exact_quotient(a, b)) return *exact;
  if (const Wide usual = floor_div(Wide{a.typical()}, Wide{std::max<int64_t>(b.typical(), 1)});
      at_most(b * usual, a) && at_most(a, b * (usual + 1) - 1))
    return usual;
  const Wide lift = at_most(0, a) ? 0 : -a.range().lo;
  return compound(Op::Div, a + b * lift, b) - lift;
}

Formula lesser(const Formula& a, const Formula& b, const SizeLimits& limits) {
  return at_most(a, b, limits) ? a : at_most(b, a, limits) ? b : extreme(Op::Min, a, b);
}

Formula greater(const Formula& a, const Formula& b, const SizeLimits& limits) {
  return at_most(b, a, limits) ? a : at_most(a, b, limits) ? b : extreme(Op::Max, a, b);
}

}  // namespace uir
