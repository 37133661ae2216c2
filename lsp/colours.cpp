// The lexer's tokens as semantic tokens, which colour a program in editors that have no grammar for it.
#include <algorithm>

#include "lsp/features.h"

namespace uir::lsp {
namespace {

std::string_view token_type(LineToken::Kind kind) {
  switch (kind) {
    case LineToken::Kind::Name: return "variable";
    case LineToken::Kind::Function:
    case LineToken::Kind::Op: return "keyword";
    case LineToken::Kind::Key: return "property";
    case LineToken::Kind::Word: return "type";
    case LineToken::Kind::Literal: return "number";
    case LineToken::Kind::Comment: return "comment";
    default: return "";
  }
}

}  // namespace

// Five numbers a token: its line and column from the one before it, its length, its type and its modifiers.
Json semantic_tokens(const Document& document, const Json& /*params*/) {
  constexpr size_t kLongestColoured = 2000;  // bytes in a line, since each column is counted from its start
  std::vector<uint32_t> data;
  uint32_t previous_line = 1;
  for (uint32_t number = 1; number <= document.line_count(); number++) {
    if (document.line(number).size() > kLongestColoured) continue;
    uint32_t previous_start = 0;
    for (const LineToken& token : document.tokens(number)) {
      const auto type = std::ranges::find(kTokenTypes, token_type(token.kind));
      if (type == kTokenTypes.end()) continue;
      const uint32_t start = document.character_of(token.where);
      const uint32_t end = document.character_of({number, token.where.column + token.where.length, 0});
      data.insert(data.end(), {number - previous_line, start - previous_start, end - start,
                               static_cast<uint32_t>(type - kTokenTypes.begin()), 0});
      previous_line = number;
      previous_start = start;
    }
  }
  return {{"data", data}};
}

}  // namespace uir::lsp
