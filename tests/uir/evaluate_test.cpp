// What the ops and the literals mean at their edges.
#include "uir/math/evaluate.h"

#include <doctest/doctest.h>

#include <ostream>
#include <vector>

#include "uir/literal.h"

namespace uir {
namespace {

using enum DType;

Word word(DType dtype, const std::string& text) {
  const Literal::Kind kind = dtype == Bool     ? Literal::Kind::Bool
                             : is_float(dtype) ? Literal::Kind::Float
                                               : Literal::Kind::Integer;
  const std::optional<Word> value = Literal{kind, text}.as(dtype);
  REQUIRE_MESSAGE(value.has_value(), text);
  return canonical(dtype, value.value_or(0));
}

struct Row {
  Op op;
  DType dtype;
  std::vector<const char*> operands;
  const char* wanted;
  DType result = dtype;
};

void check_rows(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    std::array<Word, 3> in{};
    for (size_t k = 0; k < row.operands.size(); k++) in[k] = word(row.dtype, row.operands[k]);
    INFO(name_of(row.op), " on ", name_of(row.dtype), " of ", std::string(row.operands[0]));
    CHECK(canonical(row.result, evaluate(row.op, row.dtype, row.result, in[0], in[1], in[2])) ==
          word(row.result, row.wanted));
  }
}

TEST_CASE("integers wrap, and never trap") {
  check_rows({
      {Op::Add, I32, {"2147483647", "1"}, "-2147483648"},
      {Op::Sub, U64, {"0", "1"}, "18446744073709551615"},
      {Op::Mul, U16, {"65535", "65535"}, "1"},
      {Op::Neg, I64, {"-9223372036854775808"}, "-9223372036854775808"},
      {Op::Abs, I32, {"-2147483648"}, "-2147483648"},
      {Op::Div, I32, {"-7", "2"}, "-3"},
      {Op::Div, U32, {"7", "0"}, "0"},
      {Op::Div, I32, {"-2147483648", "-1"}, "-2147483648"},
      {Op::Div, I64, {"-9223372036854775808", "-1"}, "-9223372036854775808"},
      {Op::Mod, I32, {"-7", "2"}, "-1"},
      {Op::Mod, I32, {"7", "-2"}, "1"},
      {Op::Mod, I64, {"-7", "0"}, "-7"},
      {Op::Mod, I64, {"-9223372036854775808", "-1"}, "0"},
      {Op::Shl, I32, {"1", "33"}, "2"},
      {Op::Shl, I64, {"1", "-1"}, "-9223372036854775808"},
      {Op::Shr, I16, {"-32768", "31"}, "-1"},
      {Op::Shr, U32, {"0x80000000", "31"}, "1"},
      {Op::Not, U16, {"1"}, "65534"},
      {Op::Not, Bool, {"true"}, "false"},
      {Op::Clamp, I32, {"5", "9", "2"}, "2"},
      {Op::CmpLt, U64, {"1", "0x8000000000000000"}, "true", Bool},
  });
}

TEST_CASE("floats follow IEEE 754") {
  check_rows({
      {Op::Add, F32, {"16777216", "1"}, "16777216"},
      {Op::Add, F32, {"16777218", "1"}, "16777220"},
      {Op::Sub, F32, {"0.0", "0.0"}, "0.0"},
      {Op::Neg, F32, {"0.0"}, "-0.0"},
      {Op::Abs, F64, {"-0.0"}, "0.0"},
      {Op::Mul, F32, {"0x1p-126", "0.5"}, "0x1p-127"},
      {Op::Div, F64, {"1", "-0.0"}, "-inf"},
      {Op::Min, F32, {"1", "nan"}, "nan"},
      {Op::Max, F64, {"nan", "1"}, "nan"},
      {Op::Min, F32, {"0.0", "-0.0"}, "-0.0"},
      {Op::Max, F32, {"-0.0", "0.0"}, "0.0"},
      {Op::Clamp, F32, {"nan", "0", "1"}, "nan"},
      {Op::Fma, F32, {"0x1.001p0", "0x1.001p0", "-0x1.002p0"}, "0x1p-24"},
      {Op::Sqrt, F32, {"-0.0"}, "-0.0"},
      {Op::Sqrt, F64, {"-1"}, "nan"},
      {Op::Floor, F32, {"-0.5"}, "-1"},
      {Op::Trunc, F32, {"-0.5"}, "-0.0"},
      {Op::Round, F32, {"2.5"}, "2"},
      {Op::Round, F64, {"3.5"}, "4"},
      {Op::Round, F64, {"-0.5"}, "-0.0"},
      {Op::CmpEq, F32, {"0.0", "-0.0"}, "true", Bool},
      {Op::CmpEq, F32, {"nan", "nan"}, "false", Bool},
      {Op::CmpLe, F32, {"nan", "1"}, "false", Bool},
      {Op::CmpNe, F32, {"nan", "nan"}, "true", Bool},
  });
}

TEST_CASE("casts wrap, saturate or round once") {
  check_rows({
      {Op::Cast, I32, {"300"}, "44", U8},
      {Op::Cast, I8, {"-1"}, "18446744073709551615", U64},
      {Op::Cast, I32, {"256"}, "true", Bool},
      {Op::Cast, F32, {"-1.9"}, "-1", I32},
      {Op::Cast, F32, {"-1.9"}, "0", U8},
      {Op::Cast, F32, {"2147483648"}, "2147483647", I32},
      {Op::Cast, F64, {"-inf"}, "-9223372036854775808", I64},
      {Op::Cast, F64, {"0x1p64"}, "18446744073709551615", U64},
      {Op::Cast, F32, {"nan"}, "0", I16},
      {Op::Cast, F32, {"nan"}, "true", Bool},
      {Op::Cast, F32, {"-0.0"}, "false", Bool},
      {Op::Cast, I64, {"0x1000001000000001"}, "0x1.000002p60", F32},  // 0x1p60 by way of a double
      {Op::Cast, F64, {"1e300"}, "inf", F32},
      {Op::Bitcast, F32, {"-0.0"}, "-2147483648", I32},
      {Op::Bitcast, U32, {"0x3f800000"}, "1", F32},
  });
  CHECK(evaluate(Op::Bitcast, F32, U32, 0xffc12345) == 0x7fc00000);
}

TEST_CASE("a literal is rounded once, and an integer must fit") {
  using enum Literal::Kind;
  CHECK(Literal{Float, "1.00000005960464477539062500000001"}.as(F32) == 0x3f800001);
  CHECK(Literal{Float, "1e999"}.as(F64) == 0x7ff0000000000000);
  CHECK(Literal{Float, "1e-45"}.as(F32) == 1);
  CHECK(Literal{Integer, "-0"}.as(F32) == 0x80000000);
  CHECK(Literal{Integer, "0xff"}.as(U8) == 255);
  CHECK_FALSE(Literal{Integer, "0xff"}.as(I8));
  CHECK_FALSE(Literal{Integer, "-1"}.as(U64));
  CHECK_FALSE(Literal{Integer, "18446744073709551616"}.as(U64));
  CHECK_FALSE(Literal{Float, "1.0"}.as(I32));
}

TEST_CASE("a printed float reads back as the same bits") {
  for (Word bits = 1; bits <= UINT32_MAX; bits += 1'000'003) {
    const Word wide = bits << 32 | bits;
    REQUIRE(word(F32, value_text(F32, bits)) == canonical(F32, bits));
    REQUIRE(word(F64, value_text(F64, wide)) == canonical(F64, wide));
  }
}

TEST_CASE("folds start from their identities") {
  CHECK(identity_of(Op::Add, F32) == 0);
  CHECK(identity_of(Op::Mul, F32) == 0x3f800000);
  CHECK(identity_of(Op::Min, F32) == 0x7f800000);
  CHECK(identity_of(Op::Min, U8) == 255);
  CHECK(identity_of(Op::Max, I8) == to_word(-128));
  CHECK(identity_of(Op::And, Bool) == 1);
  CHECK(identity_of(Op::And, U8) == 255);
  CHECK(identity_of(Op::And, I8) == to_word(-1));
  CHECK(identity_of(Op::Or, Bool) == 0);
}

}  // namespace
}  // namespace uir
