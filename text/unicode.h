// UTF-8, and the other encodings in which editors save text.
#pragma once

#include <string>
#include <string_view>

namespace uir {

inline constexpr char32_t kReplacement = 0xfffd;
inline constexpr char32_t kMinusSign = 0x2212;

// Space within a line, which a no-break space is too.
constexpr bool is_blank(char32_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == 0xa0; }
constexpr bool is_visible_ascii(char32_t c) { return c > 0x20 && c < 0x7f; }

// Removes the first code point from `text`, which must not be empty. A stray byte gives kReplacement.
char32_t take_code_point(std::string_view& text);
void append_code_point(std::string& text, char32_t c);
size_t code_points_in(std::string_view text);

// "U+2212 (minus sign)", or "'$'" for printable ASCII.
std::string character_text(char32_t c);

// As UTF-8, from an encoding that iconv knows.
std::string converted_from(const char* encoding, std::string bytes);

// A file's bytes as UTF-8 with \n line ends, given a byte-order mark, UTF-16, CRLF or CR.
std::string decode_text(std::string bytes);

}  // namespace uir
