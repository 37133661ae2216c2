#include "uir/literal.h"

#include <fmt/format.h>

#include <cfenv>
#include <charconv>
#include <clocale>
#include <cstdlib>

#include "text/strings.h"

namespace uir {
namespace {

std::optional<Wide> read_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  uint64_t magnitude = 0;
  if (std::from_chars(text.begin(), text.end(), magnitude, hex ? 16 : 10).ec != std::errc()) return {};
  return negative ? -Wide{magnitude} : Wide{magnitude};
}

// std::from_chars leaves its result unset on 1e999, and plain strtod obeys the process's locale.
Word read_float(const std::string& text, DType dtype) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  if (is_half(dtype)) {
    const auto rounded = [&](int direction) {
      const int before = std::fegetround();
      std::fesetround(direction);
      const double value = strtod_l(text.c_str(), nullptr, plain);
      std::fesetround(before);
      return value;
    };
    return canonical(dtype, from_double(dtype, odd_one_of(rounded(FE_DOWNWARD), rounded(FE_UPWARD))));
  }
  return canonical(dtype, dtype == DType::F32 ? to_word(strtof_l(text.c_str(), nullptr, plain))
                                              : to_word(strtod_l(text.c_str(), nullptr, plain)));
}

std::string shortest_text(DType dtype, Word word) {
  if (dtype == DType::F32) return fmt::to_string(from_word<float>(word));
  const double value = to_double(dtype, word);
  // A whole number is given in full, since 65500 would not look like the half 65504.
  for (int digits = 1; is_half(dtype) && (value != std::trunc(value) || std::fabs(value) > 0x1p24);
       digits++) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    if (read_float(text, dtype) == word) return shortest_text(DType::F64, read_float(text, DType::F64));
  }
  return fmt::to_string(value);
}

}  // namespace

Literal Literal::of(DType dtype, Word word) {
  if (dtype == DType::Bool) return {Kind::Bool, word != 0 ? "true" : "false"};
  if (is_integer(dtype)) return {Kind::Integer, number_text(to_wide(dtype, word))};
  word = canonical(dtype, word);
  std::string text = shortest_text(dtype, word);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return {Kind::Float, text};
}

DType Literal::default_dtype() const {
  return kind == Kind::Bool ? DType::Bool : kind == Kind::Integer ? DType::I32 : DType::F32;
}

std::optional<Word> Literal::as(DType dtype) const {
  if ((kind == Kind::Bool) != (dtype == DType::Bool)) return std::nullopt;
  if (kind == Kind::Bool) return text == "true" ? 1 : 0;
  if (is_float(dtype)) return read_float(text, dtype);
  if (kind == Kind::Float) return std::nullopt;
  const std::optional<Wide> number = read_integer(text);
  if (!number || *number < lowest(dtype) || *number > highest(dtype)) return std::nullopt;
  return static_cast<Word>(*number);
}

std::string Literal::why_not(DType dtype) const {
  const std::string shown = excerpt(text);
  if (kind == Kind::Bool) return fmt::format("{} is a bool, and cannot be {}", shown, name_of(dtype));
  if (dtype == DType::Bool) return fmt::format("{} is a number, and a bool is true or false", shown);
  if (kind == Kind::Float) return fmt::format("{} is a float, and cannot be {}", shown, name_of(dtype));
  return fmt::format("{} does not fit in {}, which holds {} to {}", shown, name_of(dtype),
                     number_text(lowest(dtype)), number_text(highest(dtype)));
}

std::string number_text(Wide number) { return fmt::format("{}", number); }

}  // namespace uir
