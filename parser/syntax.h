// What the grammar sees: lines of words, before any name or op is looked up. Texts point into the source.
#pragma once

#include <string_view>
#include <vector>

#include "uir/diagnostic.h"
#include "uir/limits.h"

namespace uir {

struct SyntaxTerm {
  enum class Kind : uint8_t { Name, Word, Bool, Integer, Float, Path, List };

  Kind kind = Kind::Word;
  Span where = {};
  std::string_view text = {};          // a name has its %, and a path its quotes
  std::vector<SyntaxTerm> items = {};  // of a list; after the first name of a call, its other names

  bool is_literal() const { return kind == Kind::Bool || kind == Kind::Integer || kind == Kind::Float; }
};

struct SyntaxArgument {
  SyntaxTerm key = {};  // has no text if this is an operand
  SyntaxTerm value = {};
};

struct SyntaxLine {
  SyntaxTerm name = {};  // has no text before func, return and use
  SyntaxTerm op = {};    // has no text if the line could not be read
  std::vector<SyntaxArgument> arguments = {};

  bool starts_with(std::string_view keyword) const { return (name.text.empty() ? op : name).text == keyword; }
};

struct SyntaxComment {
  Span where;
  std::string_view text;  // from its #
};

struct Syntax {
  std::vector<SyntaxLine> lines;
  std::vector<SyntaxComment> comments;
};

// In the standard layout.
std::string line_text(const SyntaxLine& line);

// Reads every line that it can, and reports one error for each that it cannot. After too many errors
// it gives up, with no lines.
Syntax read_syntax(const std::string& text, Diagnostics& diagnostics, uint32_t first_line = 1);

}  // namespace uir
