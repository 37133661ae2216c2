// Cuts source text into tokens for the grammar. The rules are in lexer.re.
#pragma once

#include "parser/grammar.h"

namespace uir {

class Lexer {
 public:
  Lexer(const std::string& text, Syntax& syntax, Diagnostics& diagnostics, uint32_t first_line = 1);

  Grammar::symbol_type next();

  // Reports a fault in the current line, unless it has one already.
  void complain(Code code, Span where, std::string message, const std::string& help = "");

  // The latest token that had text, and the first of its line.
  const SyntaxTerm& latest() const { return latest_; }
  const SyntaxTerm& line_head() const { return line_head_; }

 private:
  using Kind = Grammar::token::token_kind_type;

  SyntaxTerm take(SyntaxTerm::Kind kind);
  Grammar::symbol_type token(Kind token_kind, SyntaxTerm::Kind kind = SyntaxTerm::Kind::Word);
  Grammar::symbol_type open_list();
  Grammar::symbol_type end_line();
  Grammar::symbol_type reject(std::string_view what, const std::string& help);
  Grammar::symbol_type reject_character();

  const char* cursor_;
  const char* limit_;
  const char* start_ = nullptr;  // of the token being read
  uint32_t line_;
  uint32_t column_ = 1;
  uint32_t faulty_line_ = 0;
  size_t list_depth_ = 0;
  size_t words_ = 0;       // in this line, but for a const's elements
  bool is_const_ = false;  // this line's op, once that has been read
  bool ended_ = false;
  SyntaxTerm latest_;
  SyntaxTerm line_head_;
  Syntax& syntax_;
  Diagnostics& diagnostics_;
};

}  // namespace uir
