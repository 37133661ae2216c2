#include "text/unicode.h"

#include <fmt/core.h>

#include <iconv.h>
#include <utf8.h>

#include <array>
#include <cstdint>
#include <system_error>
#include <utility>

namespace uir {

std::string converted_from(const char* encoding, std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw std::system_error(errno, std::generic_category(), encoding);
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  // What could not be converted stays as it is, so that the reader refuses it at its place.
  return text.substr(0, text.size() - room).append(from, left);
}

char32_t take_code_point(std::string_view& text) {
  const char* next = text.data();
  const bool valid = utf8::find_invalid(next, next + std::min<size_t>(text.size(), 4)) != next;
  const char32_t c = valid ? utf8::unchecked::next(next) : kReplacement;
  text.remove_prefix(valid ? next - text.data() : 1);
  return c;
}

void append_code_point(std::string& text, char32_t c) {
  utf8::unchecked::append(c, std::back_inserter(text));
}

size_t code_points_in(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); count++) take_code_point(text);
  return count;
}

std::string character_text(char32_t c) {
  if (is_visible_ascii(c)) return fmt::format("'{}'", static_cast<char>(c));
  if (c == kReplacement) return "a byte that is not UTF-8";
  constexpr std::array<std::pair<char32_t, const char*>, 14> kKnown = {{
      {0, "NUL"},
      {0x1b, "escape"},
      {0xa0, "no-break space"},
      {0x2009, "thin space"},
      {0x200b, "zero-width space"},
      {0x2013, "en dash"},
      {0x2014, "em dash"},
      {0x2018, "curly quote"},
      {0x2019, "curly quote"},
      {0x201c, "curly quote"},
      {0x201d, "curly quote"},
      {0x202f, "narrow no-break space"},
      {kMinusSign, "minus sign"},
      {0xfeff, "byte-order mark"},
  }};
  std::string text = fmt::format("U+{:04X}", static_cast<uint32_t>(c));
  for (const auto& [known, name] : kKnown) {
    if (known == c) text += fmt::format(" ({})", name);
  }
  return text;
}

std::string decode_text(std::string bytes) {
  // Without a mark, UTF-16 shows itself by the zero halves of its first two ASCII characters.
  const auto zeros_at = [&](size_t k) {
    return bytes.size() >= 4 && bytes[k] == 0 && bytes[k + 2] == 0 && bytes[1 - k] != 0 && bytes[3 - k] != 0;
  };
  if (bytes.starts_with("\xff\xfe") || zeros_at(1)) {
    bytes = converted_from("UTF-16LE", std::move(bytes));
  } else if (bytes.starts_with("\xfe\xff") || zeros_at(0)) {
    bytes = converted_from("UTF-16BE", std::move(bytes));
  }
  size_t kept = 0;
  for (size_t k = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0; k < bytes.size(); k++) {
    if (bytes[k] == '\r' && k + 1 < bytes.size() && bytes[k + 1] == '\n') continue;
    bytes[kept++] = bytes[k] == '\r' ? '\n' : bytes[k];
  }
  bytes.resize(kept);
  return bytes;
}

}  // namespace uir
