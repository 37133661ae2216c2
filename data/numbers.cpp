#include "data/numbers.h"

#include <fmt/core.h>

#include <cctype>

#include "text/strings.h"
#include "text/unicode.h"

namespace uir {

std::optional<Literal> literal_in(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const char32_t c = take_code_point(text);
    if (c > 0x7f && c != kMinusSign) return std::nullopt;
    plain += c == kMinusSign ? '-' : static_cast<char>(std::tolower(static_cast<int>(c)));
  }
  if (plain == "true" || plain == "false") return Literal{Literal::Kind::Bool, plain};
  if (plain.ends_with("infinity")) plain.resize(plain.size() - std::string_view("inity").size());

  std::string_view digits = plain;
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits == "inf" || digits == "nan") return Literal{Literal::Kind::Float, plain};
  const bool hex = digits.starts_with("0x");
  if (hex) digits.remove_prefix(2);
  if (digits.empty() || (std::isxdigit(digits[0]) == 0 && digits[0] != '.')) return std::nullopt;
  if (digits.find_first_not_of(hex ? "0123456789abcdef" : "0123456789") == std::string_view::npos)
    return Literal{Literal::Kind::Integer, plain};
  if (!is_float_text(plain) || (hex && digits.find('p') == std::string_view::npos)) return std::nullopt;
  return Literal{Literal::Kind::Float, plain};
}

std::string not_a_number(std::string_view text) {
  std::string message = fmt::format("'{}' is not a number", excerpt(text));
  while (!text.empty()) {
    const char32_t c = take_code_point(text);
    if (!is_visible_ascii(c) && c != ' ' && c != kMinusSign) return message + ": it has " + character_text(c);
  }
  return message;
}

}  // namespace uir
