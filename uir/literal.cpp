#include "uir/literal.h"

#include <fmt/format.h>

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
  if (std::from_chars(text.data(), text.data() + text.size(), magnitude, hex ? 16 : 10).ec != std::errc())
    return {};
  return negative ? -Wide{magnitude} : Wide{magnitude};
}

// From the first that is not 0 to the last: decimal digits, or a hexadecimal number's bits.
std::string significant_digits(std::string_view number) {
  const bool hex = number.find_first_of("xX") != std::string_view::npos;
  std::string digits;
  for (const char& c : number.substr(0, number.find_first_of(hex ? "pP" : "eE"))) {
    if (int digit = 0; std::from_chars(&c, &c + 1, digit, 16).ec == std::errc())
      digits += hex ? fmt::format("{:04b}", digit) : std::string(1, c);
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// The sign of the text's number less the double that is nearest to it. WebAssembly has no rounding modes, by
// which to ask strtod. Any tie between two halves has fewer than 150 digits.
double error_sign(const std::string& text, double nearest) {
  const bool hex = text.find_first_of("xX") != std::string::npos;
  const std::string given = significant_digits(text);
  const std::string exact =
      significant_digits(hex ? fmt::format("{:a}", nearest) : fmt::format("{:.150e}", nearest));
  if (given == exact) return 0;
  const bool is_just_under_one = exact == "1" && !given.starts_with("10");  // as 0.999 is
  return std::copysign(1, given < exact || is_just_under_one ? -nearest : nearest);
}

// std::from_chars leaves its result unset on 1e999, and plain strtod obeys the process's locale.
locale_t plain_locale() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return plain;
}

Word read_float(const std::string& text, DType dtype) {
  if (is_half(dtype)) {
    const double nearest = strtod_l(text.c_str(), nullptr, plain_locale());
    return canonical(dtype, from_double(dtype, rounded_to_odd(nearest, error_sign(text, nearest))));
  }
  return canonical(dtype, dtype == DType::F32 ? to_word(strtof_l(text.c_str(), nullptr, plain_locale()))
                                              : to_word(strtod_l(text.c_str(), nullptr, plain_locale())));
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

bool is_float_text(const std::string& text) {
  char* end = nullptr;
  strtod_l(text.c_str(), &end, plain_locale());
  return end == text.c_str() + text.size();
}

std::string number_text(Wide number) { return fmt::format("{}", number); }

}  // namespace uir
