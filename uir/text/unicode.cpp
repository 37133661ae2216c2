#include "uir/text/unicode.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace uir {
namespace {

constexpr bool is_surrogate(char32_t c) { return c >= 0xd800 && c < 0xe000; }

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) {
    const auto byte = [&](size_t k) { return static_cast<char32_t>(static_cast<unsigned char>(bytes[k])); };
    return big_endian ? byte(at) << 8 | byte(at + 1) : byte(at + 1) << 8 | byte(at);
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t c = unit(at);
    if (c >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      c = 0x10000 + ((c & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_code_point(text, is_surrogate(c) ? kReplacement : c);
  }
  return text;
}

}  // namespace

char32_t take_code_point(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  text.remove_prefix(1);
  if (first < 0x80) return first;
  const auto more = static_cast<size_t>(std::countl_one(first) - 1);
  if (more < 1 || more > 3 || text.size() < more) return kReplacement;
  char32_t c = first & (0x3fU >> more);
  for (size_t k = 0; k < more; k++) {
    if ((text[k] & 0xc0) != 0x80) return kReplacement;
    c = c << 6 | (text[k] & 0x3f);
  }
  constexpr std::array<char32_t, 4> kLeast = {0, 0x80, 0x800, 0x10000};
  if (c < kLeast[more] || c > 0x10ffff || is_surrogate(c)) return kReplacement;
  text.remove_prefix(more);
  return c;
}

void append_code_point(std::string& text, char32_t c) {
  const unsigned more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLead = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLead[more] | c >> (6 * more));
  for (unsigned k = more; k-- > 0;) text += static_cast<char>(0x80 | (c >> (6 * k) & 0x3f));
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
    bytes = from_utf16(bytes, false);
  } else if (bytes.starts_with("\xfe\xff") || zeros_at(0)) {
    bytes = from_utf16(bytes, true);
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
