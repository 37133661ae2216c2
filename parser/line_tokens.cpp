#include "parser/line_tokens.h"

#include <algorithm>
#include <optional>

#include "parser/lexer.h"

namespace uir {
namespace {

std::optional<LineToken::Kind> token_kind(Grammar::symbol_kind_type symbol) {
  switch (symbol) {
    case Grammar::symbol_kind::S_NAME: return LineToken::Kind::Name;
    case Grammar::symbol_kind::S_WORD: return LineToken::Kind::Word;
    case Grammar::symbol_kind::S_KEYWORD: return LineToken::Kind::Op;
    case Grammar::symbol_kind::S_LITERAL: return LineToken::Kind::Literal;
    case Grammar::symbol_kind::S_EQUALS: return LineToken::Kind::Equals;
    case Grammar::symbol_kind::S_COMMA: return LineToken::Kind::Comma;
    case Grammar::symbol_kind::S_OPEN: return LineToken::Kind::Open;
    case Grammar::symbol_kind::S_CLOSE: return LineToken::Kind::Close;
    default: return std::nullopt;
  }
}

// The word after the line's first = is its op, and any other word before an = is a key.
void tell_words_apart(std::vector<LineToken>& tokens) {
  using TokenKind = LineToken::Kind;
  for (size_t k = 1; k < tokens.size(); k++) {
    const LineToken& before = tokens[k - 1];
    if (tokens[k].kind != TokenKind::Word) continue;
    if (before.kind == TokenKind::Equals && !op_among(tokens)) {
      tokens[k].kind = TokenKind::Op;
    } else if (before.kind == TokenKind::Op && (before.text == "call" || before.text == "func")) {
      tokens[k].kind = TokenKind::Function;
    } else if (k + 1 < tokens.size() && tokens[k + 1].kind == TokenKind::Equals && op_among(tokens)) {
      tokens[k].kind = TokenKind::Key;
    }
  }
}

}  // namespace

const LineToken* op_among(const std::vector<LineToken>& tokens) {
  const auto found = std::ranges::find(tokens, LineToken::Kind::Op, &LineToken::kind);
  return found == tokens.end() ? nullptr : &*found;
}

std::vector<LineToken> line_tokens(std::string_view line, uint32_t number) {
  const std::string text(line);
  Syntax syntax;
  Diagnostics ignored;
  Lexer lexer(text, syntax, ignored);
  std::vector<LineToken> tokens;
  const auto add = [&](LineToken::Kind kind, Span where, std::string_view spelling) {
    tokens.push_back({kind, {number, where.column, where.length}, std::string(spelling)});
  };
  for (auto symbol = lexer.next().kind(); symbol != Grammar::symbol_kind::S_NEWLINE;
       symbol = lexer.next().kind()) {
    if (const auto kind = token_kind(symbol)) add(*kind, lexer.latest().where, lexer.latest().text);
  }
  tell_words_apart(tokens);
  for (const SyntaxComment& comment : syntax.comments)
    add(LineToken::Kind::Comment, comment.where, comment.text);
  return tokens;
}

}  // namespace uir
