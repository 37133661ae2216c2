// The eleven element types, and the one 64-bit word in which any element travels.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace uir {

enum class DType : uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

inline constexpr std::array<std::string_view, 11> kDTypeNames = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                                                 "u32",  "i64", "u64", "f32", "f64"};

// One element. An integer is sign- or zero-extended as its dtype says, a float is its bits, and a bool
// is 0 or 1.
using Word = uint64_t;

// Holds any value of any integer dtype, with room to spare for sums.
__extension__ using Wide = __int128;

constexpr std::string_view name_of(DType dtype) { return kDTypeNames[static_cast<size_t>(dtype)]; }
constexpr bool is_float(DType dtype) { return dtype == DType::F32 || dtype == DType::F64; }
constexpr bool is_integer(DType dtype) { return dtype != DType::Bool && !is_float(dtype); }
constexpr bool is_signed(DType dtype) { return name_of(dtype)[0] == 'i'; }

constexpr int bytes_of(DType dtype) {
  constexpr std::array<int, 11> kBytes = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kBytes[static_cast<size_t>(dtype)];
}

constexpr int bits_of(DType dtype) { return 8 * bytes_of(dtype); }

constexpr DType integer_dtype(int bytes, bool is_signed) {
  return static_cast<DType>(2 * std::countr_zero(static_cast<unsigned>(bytes)) + (is_signed ? 1 : 2));
}

constexpr std::optional<DType> dtype_named(std::string_view name) {
  for (size_t k = 0; k < kDTypeNames.size(); k++) {
    if (kDTypeNames[k] == name) return static_cast<DType>(k);
  }
  return std::nullopt;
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
  } else {
    return static_cast<Word>(value);
  }
}

// Calls `action` with a zero of the C++ type that stands for `dtype`.
template <class Action>
constexpr auto with_type(DType dtype, Action action) {
  switch (dtype) {
    case DType::Bool: return action(bool{});
    case DType::I8: return action(int8_t{});
    case DType::U8: return action(uint8_t{});
    case DType::I16: return action(int16_t{});
    case DType::U16: return action(uint16_t{});
    case DType::I32: return action(int32_t{});
    case DType::U32: return action(uint32_t{});
    case DType::I64: return action(int64_t{});
    case DType::U64: return action(uint64_t{});
    case DType::F32: return action(float{});
    case DType::F64: break;
  }
  return action(double{});
}

constexpr double to_double(DType dtype, Word word) {
  return with_type(dtype, [&](auto zero) { return static_cast<double>(from_word<decltype(zero)>(word)); });
}

// `value` in a dtype that can hold it, or rounded to a float dtype.
constexpr Word from_double(DType dtype, double value) {
  return with_type(dtype, [&](auto zero) { return to_word(static_cast<decltype(zero)>(value)); });
}

constexpr bool is_nan(DType dtype, Word word) {
  if (dtype == DType::F32) return (word & 0x7fffffff) > 0x7f800000;
  return dtype == DType::F64 && (word & 0x7fffffffffffffff) > 0x7ff0000000000000;
}

// All NaNs count as one value: this gives the positive quiet one for any of them.
constexpr Word canonical(DType dtype, Word word) {
  if (!is_nan(dtype, word)) return word;
  return dtype == DType::F32 ? 0x7fc00000 : 0x7ff8000000000000;
}

}  // namespace uir
