// The table of element types, and the one 64-bit word in which any element travels.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "uir/half.h"

namespace uir {

// clang-format off
// The last four columns are for emitters: the type in C, the suffix of its literals and its functions there, and
// its letter in the intrinsics of CUDA and of x86. C has a half as its bits.
#define UIR_DTYPES(X) \
  X(Bool, "bool", bool,     Bool,     "uint8_t",  "",  "",  "")  \
  X(I8,   "i8",   int8_t,   Signed,   "int8_t",   "",  "",  "")  \
  X(U8,   "u8",   uint8_t,  Unsigned, "uint8_t",  "",  "",  "")  \
  X(I16,  "i16",  int16_t,  Signed,   "int16_t",  "",  "",  "")  \
  X(U16,  "u16",  uint16_t, Unsigned, "uint16_t", "",  "",  "")  \
  X(I32,  "i32",  int32_t,  Signed,   "int32_t",  "",  "",  "")  \
  X(U32,  "u32",  uint32_t, Unsigned, "uint32_t", "",  "",  "")  \
  X(I64,  "i64",  int64_t,  Signed,   "int64_t",  "",  "",  "")  \
  X(U64,  "u64",  uint64_t, Unsigned, "uint64_t", "",  "",  "")  \
  X(F32,  "f32",  float,    Float,    "float",    "f", "f", "s") \
  X(F64,  "f64",  double,   Float,    "double",   "",  "d", "d") \
  X(F16,  "f16",  Float16,  Float,    "uint16_t", "",  "",  "")  \
  X(BF16, "bf16", BFloat16, Float,    "uint16_t", "",  "",  "")

enum class DType : uint8_t {
#define UIR_ENUMERATOR(dtype, ...) dtype,
  UIR_DTYPES(UIR_ENUMERATOR)
#undef UIR_ENUMERATOR
};
// clang-format on

struct DTypeInfo {
  enum class Kind : uint8_t { Bool, Signed, Unsigned, Float };

  DType dtype;
  std::string_view name;
  Kind kind;
  int bytes;
  int digits;  // the bits of a float's significand, with the hidden one
  std::string_view c_type;
  std::string_view c_suffix;
  std::string_view cuda_letter;
  std::string_view x86_letter;
};

template <class T>
inline constexpr int kDigitsOf = std::numeric_limits<T>::digits;
template <int kDigits>
inline constexpr int kDigitsOf<Half<kDigits>> = kDigits;

#define UIR_ROW(dtype, name, type, kind, ...) \
  DTypeInfo{DType::dtype, name, DTypeInfo::Kind::kind, sizeof(type), kDigitsOf<type>, __VA_ARGS__},
inline constexpr std::array kDTypes = {UIR_DTYPES(UIR_ROW)};
#undef UIR_ROW

// One element. An integer is sign- or zero-extended as its dtype says, a float is its bits, and a bool
// is 0 or 1.
using Word = uint64_t;

// Holds any value of any integer dtype, with room to spare for sums.
__extension__ using Wide = __int128;

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr bool is_float(DType dtype) { return info(dtype).kind == DTypeInfo::Kind::Float; }
constexpr bool is_signed(DType dtype) { return info(dtype).kind == DTypeInfo::Kind::Signed; }
constexpr bool is_integer(DType dtype) {
  return is_signed(dtype) || info(dtype).kind == DTypeInfo::Kind::Unsigned;
}
constexpr int bytes_of(DType dtype) { return info(dtype).bytes; }
constexpr int bits_of(DType dtype) { return 8 * bytes_of(dtype); }
constexpr bool is_half(DType dtype) { return is_float(dtype) && bytes_of(dtype) == 2; }

// The dtype in which ops on this one are worked out, and in which a fold of it keeps its totals.
constexpr DType working_dtype(DType dtype) { return is_half(dtype) ? DType::F32 : dtype; }

constexpr DType integer_dtype(int bytes, bool with_sign) {
  return std::ranges::find_if(kDTypes,
                              [&](const DTypeInfo& row) {
                                return row.bytes == bytes && is_integer(row.dtype) &&
                                       is_signed(row.dtype) == with_sign;
                              })
      ->dtype;
}

// The ends of an integer or bool dtype.
constexpr Wide lowest(DType dtype) { return is_signed(dtype) ? -(Wide{1} << (bits_of(dtype) - 1)) : 0; }
constexpr Wide highest(DType dtype) {
  return dtype == DType::Bool ? 1 : (Wide{1} << (bits_of(dtype) - (is_signed(dtype) ? 1 : 0))) - 1;
}

// The number that a word of an integer or bool dtype stands for.
constexpr Wide to_wide(DType dtype, Word word) {
  return is_signed(dtype) ? Wide{static_cast<int64_t>(word)} : Wide{word};
}

template <class T>
constexpr T from_word(Word word) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(word));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(word);
  } else if constexpr (kIsHalf<T>) {
    return std::bit_cast<T>(static_cast<uint16_t>(word));
  } else {
    return static_cast<T>(word);
  }
}

template <class T>
constexpr Word to_word(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else if constexpr (kIsHalf<T>) {
    return value.bits;
  } else {
    return static_cast<Word>(value);
  }
}

// Calls `action` with a zero of the C++ type that stands for `dtype`.
template <class Action>
constexpr auto with_type(DType dtype, Action action) {
  switch (dtype) {
#define UIR_CASE(enumerator, name, type, ...) \
  case DType::enumerator: return action(type{});
    UIR_DTYPES(UIR_CASE)
#undef UIR_CASE
  }
  __builtin_unreachable();
}

constexpr double to_double(DType dtype, Word word) {
  return with_type(dtype, [&](auto zero) { return static_cast<double>(from_word<decltype(zero)>(word)); });
}

// `value` in a dtype that can hold it, or rounded to a float dtype.
constexpr Word from_double(DType dtype, double value) {
  return with_type(dtype, [&](auto zero) { return to_word(static_cast<decltype(zero)>(value)); });
}

// All of a float's bits but its sign, and those of its infinity.
constexpr Word magnitude_bits(DType dtype) { return (Word{1} << (bits_of(dtype) - 1)) - 1; }
constexpr Word infinity_bits(DType dtype) {
  return magnitude_bits(dtype) & ~Word{0} << (info(dtype).digits - 1);
}

constexpr bool is_nan(DType dtype, Word word) {
  return is_float(dtype) && (word & magnitude_bits(dtype)) > infinity_bits(dtype);
}

// All NaNs count as one value: this gives the positive quiet one for any of them.
constexpr Word canonical(DType dtype, Word word) {
  return is_nan(dtype, word) ? infinity_bits(dtype) | Word{1} << (info(dtype).digits - 2) : word;
}

}  // namespace uir
