// The tokens of one line, for tools that must make sense of lines that the grammar refuses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "uir/program.h"

namespace uir {

struct LineToken {
  enum class Kind : uint8_t { Name, Op, Function, Key, Word, Literal, Equals, Comma, Open, Close, Comment };

  Kind kind;
  Span where;
  std::string text;  // a name has its %
};

// `number` is the line's own. Whatever is no token is left out.
std::vector<LineToken> line_tokens(std::string_view line, uint32_t number);

// The line's op or keyword; null if it has none.
const LineToken* op_among(const std::vector<LineToken>& tokens);

}  // namespace uir
