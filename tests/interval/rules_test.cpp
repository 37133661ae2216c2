// The rules are part of the language, so each must give exactly the interval that its table says.
#include "interval/rules.h"

#include <doctest/doctest.h>

#include <ostream>
#include <vector>

namespace uir {
namespace {

struct Rule {
  Op op;
  std::vector<Interval> operands;
  Interval wanted;
  DType dtype = DType::I32;
};

TEST_CASE("each rule gives the interval of the language's table") {
  const Interval i32 = {INT32_MIN, INT32_MAX};
  const Interval u64 = {0, UINT64_MAX};
  const std::vector<Rule> rows = {
      {Op::Add, {{0, 7}, {-1, -1}}, {-1, 6}},
      {Op::Add, {{250, 255}, {0, 1}}, {0, 255}, DType::U8},
      {Op::Add, {{255, 255}, {2, 2}}, {1, 1}, DType::U8},
      {Op::Sub, {{0, 5}, {1, 2}}, {-2, 4}},
      {Op::Neg, {{-2, 5}}, {-5, 2}},
      {Op::Abs, {{-7, 5}}, {0, 7}},
      {Op::Abs, {{-7, -2}}, {2, 7}},
      {Op::Abs, {{-128, 0}}, {-128, 127}, DType::I8},
      {Op::Min, {{-1, 6}, {2, 3}}, {-1, 3}},
      {Op::Max, {{-1, 6}, {0, 0}}, {0, 6}},
      {Op::Clamp, {{-1, 6}, {0, 0}, {5, 5}}, {0, 5}},
      {Op::Not, {{1, 4}}, {-5, -2}},
      {Op::Not, {{1, 4}}, {251, 254}, DType::U8},
      {Op::Mul, {{-2, 3}, {-5, 4}}, {-15, 12}},
      {Op::Mul, {u64, u64}, u64, DType::U64},
      {Op::Div, {{-7, 9}, {2, 3}}, {-3, 4}},
      {Op::Div, {{3, 9}, {0, 3}}, {0, 9}},
      {Op::Div, {{3, 9}, {-1, 3}}, {-9, 9}},
      {Op::Div, {{INT32_MIN, 0}, {-1, -1}}, i32},
      {Op::Mod, {{-1, 6}, {6, 6}}, {-5, 5}},
      {Op::Mod, {{0, 6}, {6, 6}}, {0, 5}},
      {Op::Mod, {{2, 3}, {-6, -6}}, {0, 3}},
      {Op::Mod, {{-9, -1}, {2, 4}}, {-3, 0}},
      {Op::Mod, {{5, 9}, {0, 4}}, {0, 9}},
      {Op::Shl, {{-1, 3}, {1, 2}}, {-4, 12}},
      {Op::Shr, {{-9, 20}, {1, 2}}, {-5, 10}},
      {Op::Shr, {{0, 20}, {1, 32}}, i32},
      {Op::And, {{-5, 5}, {3, 12}}, {0, 12}},
      {Op::And, {{1, 5}, {3, 12}}, {0, 5}},
      {Op::And, {{-1, 5}, {-1, 5}}, i32},
      {Op::Or, {{1, 5}, {8, 8}}, {0, 15}},
      {Op::Xor, {{0, 7}, {0, 3}}, {0, 7}},
      {Op::Xor, {{-1, 7}, {0, 3}}, i32},
      {Op::CmpLt, {{0, 4}, {5, 9}}, {1, 1}},
      {Op::CmpLt, {{0, 5}, {5, 9}}, {0, 1}},
      {Op::CmpLt, {{9, 12}, {5, 9}}, {0, 0}},
      {Op::CmpLe, {{0, 5}, {5, 9}}, {1, 1}},
      {Op::CmpEq, {{0, 4}, {5, 9}}, {0, 0}},
      {Op::CmpNe, {{0, 4}, {5, 9}}, {1, 1}},
      {Op::Where, {{1, 1}, {2, 2}, {9, 9}}, {2, 9}},
  };
  for (const Rule& row : rows) {
    INFO(name_of(row.op), " of ", row.operands[0].text());
    const DType result = is_comparison(row.op) ? DType::Bool : row.dtype;
    CHECK(derive(row.op, row.dtype, result, row.operands).interval.text() == row.wanted.text());
  }
}

TEST_CASE("a cast keeps an interval that fits, and says when it may wrap") {
  const Derived fits = derive(Op::Cast, DType::I32, DType::U8, std::array{Interval{3, 255}});
  CHECK(fits.interval.text() == "[3, 255]");
  CHECK_FALSE(fits.may_wrap);
  const Derived wraps = derive(Op::Cast, DType::I32, DType::U8, std::array{Interval{3, 256}});
  CHECK(wraps.interval.text() == "[0, 255]");
  CHECK(wraps.may_wrap);
}

TEST_CASE("counters and folds") {
  CHECK(counter_interval({2, 6}).text() == "[0, 5]");
  CHECK(counter_interval({-3, 0}).text() == "[0, 0]");
  CHECK(derive_fold(Op::Add, DType::I32, {-255, 255}, 5).interval.text() == "[-1275, 1275]");
  CHECK(derive_fold(Op::Add, DType::I32, {2, 3}, 5).interval.text() == "[0, 15]");
  CHECK(derive_fold(Op::Max, DType::I32, {2, 3}, 5).interval.text() == "[2, 3]");
  CHECK(derive_fold(Op::Mul, DType::I8, {1, 2}, 2).interval.text() == "[-128, 127]");
}

}  // namespace
}  // namespace uir
