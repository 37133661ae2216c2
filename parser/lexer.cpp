// What the token rules do with a match: keep count of lines and columns, and report what is no token.
#include "parser/lexer.h"

#include <fmt/core.h>

#include <algorithm>

#include "text/strings.h"
#include "text/unicode.h"

namespace uir {
namespace {

constexpr size_t kMostWords = 1'000'000;

}  // namespace

Lexer::Lexer(const std::string& text, Syntax& syntax, Diagnostics& diagnostics, uint32_t first_line)
    : cursor_(text.c_str()),
      limit_(cursor_ + text.size()),
      line_(first_line),
      syntax_(syntax),
      diagnostics_(diagnostics) {}

void Lexer::complain(Code code, Span where, std::string message, const std::string& help) {
  if (std::exchange(faulty_line_, where.line) == where.line) return;
  Diagnostic& diagnostic = diagnostics_.report(code, where, std::move(message));
  if (!help.empty()) diagnostic.help(help);
}

SyntaxTerm Lexer::take(SyntaxTerm::Kind kind) {
  const std::string_view text(start_, cursor_);
  const Span where = {line_, column_, static_cast<uint32_t>(code_points_in(text))};
  column_ += where.length;
  return {kind, where, text};
}

Grammar::symbol_type Lexer::token(Kind token_kind, SyntaxTerm::Kind kind) {
  latest_ = take(kind);
  if (line_head_.where.line != line_) line_head_ = latest_;
  if (words_ == 2 && list_depth_ == 0) is_const_ = latest_.text == "const";
  if (!(is_const_ && list_depth_ > 0) && ++words_ > kMostWords) {
    complain(Code::Limit, latest_.where,
             fmt::format("the line is too long: the limit is {} words", kMostWords));
    cursor_ = std::find(cursor_, limit_, '\n');
    return Grammar::make_YYerror();
  }
  return {token_kind, latest_};
}

Grammar::symbol_type Lexer::open_list() {
  if (++list_depth_ <= kMaxRank) return token(Grammar::token::OPEN, SyntaxTerm::Kind::List);
  complain(Code::Limit, take(SyntaxTerm::Kind::List).where,
           fmt::format("lists are nested too deeply: the limit on rank is {}", kMaxRank));
  return Grammar::make_YYerror();
}

Grammar::symbol_type Lexer::end_line() {
  line_++;
  column_ = 1;
  list_depth_ = words_ = 0;
  is_const_ = false;
  if (diagnostics_.error_count() > kMaxReported) cursor_ = limit_;
  return Grammar::make_NEWLINE();
}

Grammar::symbol_type Lexer::reject(std::string_view what, const std::string& help) {
  const SyntaxTerm bad = take(SyntaxTerm::Kind::Word);
  complain(Code::Syntax, bad.where, fmt::format("'{}' {}", excerpt(bad.text), what), help);
  return Grammar::make_YYerror();
}

Grammar::symbol_type Lexer::reject_character() {
  std::string_view rest(start_, limit_);
  const char32_t c = take_code_point(rest);
  cursor_ = rest.data();
  const bool dash = c == kMinusSign || c == 0x2013;
  complain(Code::Syntax, take(SyntaxTerm::Kind::Word).where, character_text(c) + " cannot stand here",
           dash       ? "type a plain - in its place"
           : c > 0x7f ? "outside comments, a program is plain ASCII"
           : c == '(' ? "operands follow their op with no parentheses, and a list is written [a, b]"
                      : "");
  return Grammar::make_YYerror();
}

}  // namespace uir
