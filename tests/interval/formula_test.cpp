// Random formulas in two small sizes, against their values worked out here at every pair of sizes.
#include "interval/formula.h"

#include <doctest/doctest.h>

#include "interval/reach.h"
#include "uir/random.h"

namespace uir {
namespace {

const FreeSize kHeight{Id{1}, "h", 5, 1, 12, 1, 1};
const FreeSize kWidth{Id{2}, "w", 8, 4, 40, 4, 2};

// With its value at each pair of sizes.
struct Tabled {
  Formula formula;
  std::vector<int64_t> values = {};
};

Tabled tabled(const Formula& formula, const std::function<int64_t(int64_t, int64_t)>& value) {
  Tabled result{formula};
  for (int64_t h = kHeight.least; h <= kHeight.most; h++) {
    for (int64_t w = kWidth.least; w <= kWidth.most; w += kWidth.multiple)
      result.values.push_back(value(h, w));
  }
  return result;
}

Tabled random_formula(Random& random, int depth) {
  const int64_t number = random.between(-3, 9);
  switch (random.between(0, depth == 0 ? 2 : 9)) {
    case 0: return tabled(number, [&](int64_t, int64_t) { return number; });
    case 1: return tabled(Formula(kHeight), [](int64_t h, int64_t) { return h; });
    case 2: return tabled(Formula(kWidth), [](int64_t, int64_t w) { return w; });
    default: break;
  }
  Tabled a = random_formula(random, depth - 1);
  const Tabled b = random_formula(random, depth - 1);
  const auto with = [&](Formula formula, const auto& op) {
    std::ranges::transform(a.values, b.values, a.values.begin(), op);
    return Tabled{std::move(formula), a.values};
  };
  switch (random.between(0, std::ranges::min(b.values) > 0 ? 7 : 4)) {
    case 0: return with(a.formula + b.formula, std::plus());
    case 1: return with(a.formula - b.formula, std::minus());
    case 2: return with(a.formula * b.formula, std::multiplies());
    case 3: return with(lesser(a.formula, b.formula), std::ranges::min);
    case 4: return with(greater(a.formula, b.formula), std::ranges::max);
    default:
      return with(a.formula / b.formula, [](int64_t x, int64_t y) { return x / y - (x % y < 0 ? 1 : 0); });
  }
}

TEST_CASE("a formula has its value at every size, and its range holds them all") {
  Random random(1);
  for (int turn = 0; turn < 2000; turn++) {
    const Tabled one = random_formula(random, 3);
    const Tabled found = tabled(0, [&](int64_t h, int64_t w) {
      const SizeLimits here = {{kHeight.id, Interval::point(h)}, {kWidth.id, Interval::point(w)}};
      return static_cast<int64_t>(one.formula.range(here).lo);
    });
    INFO(one.formula.text());
    REQUIRE(found.values == one.values);
    REQUIRE(one.formula.range().holds({std::ranges::min(one.values), std::ranges::max(one.values)}));
  }
}

TEST_CASE("no comparison is proved that fails at some size, and nearly all others are") {
  Random random(2);
  int proved = 0;
  for (int turn = 0; turn < 5000; turn++) {
    const Tabled one = random_formula(random, 3);
    const int64_t most = std::ranges::max(one.values);
    INFO(one.formula.text());
    REQUIRE_FALSE(at_most(one.formula, most - 1));
    REQUIRE_FALSE(at_most(std::ranges::min(one.values) + 1, one.formula));
    proved += at_most(one.formula, most) ? 1 : 0;
  }
  CHECK(proved > 4500);
}

TEST_CASE("a row and a column stay below the product of their extents") {
  const Reach h = Reach::exactly(Formula(kHeight));
  const Reach w = Reach::exactly(Formula(kWidth));
  const Reach position = counter_reach(h) * w + counter_reach(w);
  CHECK(position.is_within(h.lo() * w.lo() - 1));
  CHECK_FALSE(position.is_within(h.lo() * w.lo() - 2));
}

TEST_CASE("a clamp proves its limit, however intricate its operand is") {
  const Reach area = Reach::exactly(Formula(kHeight) * Formula(kWidth));
  Formula intricate = Formula(kWidth) * 5;
  for (int by = 2; by < 40; by++) {
    const Reach index = Reach::of({0, intricate}, {0, 1 << 20});
    const Reach clamped = reach_of(Op::Clamp, {{0, area.interval.hi}}, std::array{index, Reach(), area});
    INFO(intricate.text());
    CHECK(clamped.is_within(area.lo()));
    intricate = intricate + Formula(kWidth) * by / (by + 1) * (by % 2 == 0 ? 1 : -1);
  }
}

TEST_CASE("a minimum of a minimum keeps one constant") {
  const Formula area = Formula(kHeight) * Formula(kWidth);
  const Wide middle = (area.range().lo + area.range().hi) / 2;
  CHECK(lesser(lesser(area, middle) + 1, middle - 1) == lesser(area + 1, middle - 1));
  CHECK(greater(greater(area, middle) + 1, middle + 3) == greater(area + 1, middle + 3));
}

}  // namespace
}  // namespace uir
