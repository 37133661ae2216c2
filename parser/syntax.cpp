// Runs the grammar, and words its complaints.
#include "parser/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/lexer.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string term_text(const SyntaxTerm& term) {
  if (term.kind != SyntaxTerm::Kind::List) return std::string(term.text);
  std::vector<std::string> items;
  items.reserve(term.items.size());
  for (const SyntaxTerm& item : term.items) items.push_back(term_text(item));
  return "[" + join(items, ", ") + "]";
}

}  // namespace

std::string line_text(const SyntaxLine& line) {
  std::string text = term_text(line.name);
  for (const SyntaxTerm& name : line.name.items) text += " " + term_text(name);
  text += (text.empty() ? "" : " = ") + term_text(line.op);
  for (const SyntaxArgument& argument : line.arguments) {
    text += ' ';
    if (!argument.key.text.empty()) text.append(argument.key.text).push_back('=');
    text += term_text(argument.value);
  }
  return text;
}

void Grammar::report_syntax_error(const context& state) const {
  std::array<symbol_kind_type, YYNTOKENS> expected{};
  const int count = state.expected_tokens(expected.data(), YYNTOKENS);
  const auto expects = [&](symbol_kind_type kind) {
    return std::count(&expected[0], &expected[count], kind) > 0;
  };

  const bool at_end = state.token() == symbol_kind::S_NEWLINE;
  Span where = lexer.latest().where;
  if (at_end) where = {where.line, where.column + where.length, 1};
  const std::string found =
      at_end ? "the end of the line" : fmt::format("'{}'", excerpt(lexer.latest().text));

  std::string wanted = "an operand or an attribute";
  std::string help = "a statement is %name = op operand... key=value...";
  if (expects(symbol_kind::S_CLOSE)) {
    wanted = "another item or ']'";
    help = "a list is [a, b], on one line";
  } else if (!expects(symbol_kind::S_LITERAL)) {
    wanted = expects(symbol_kind::S_EQUALS) ? "'='"
             : expects(symbol_kind::S_NAME) ? "a name such as %x"
                                            : "an op";
    if (state.token() == symbol_kind::S_LITERAL && wanted == "an op") {
      help = fmt::format("to name a literal, write const {}", excerpt(lexer.latest().text));
    } else if (state.token() == symbol_kind::S_NAME && wanted == "an op") {
      help = "the op comes before its operands, as in add %a %b";
    } else if (expects(symbol_kind::S_KEYWORD) &&
               (op_named(lexer.latest().text) || lexer.latest().text == "call")) {
      help = fmt::format("every statement has a name, as in %done = {} ...", lexer.latest().text);
    }
  } else if (!expects(symbol_kind::S_NEWLINE)) {
    wanted = "the attribute's value";
  } else if (state.token() == symbol_kind::S_COMMA) {
    help = "operands are separated by spaces alone";
  }
  lexer.complain(Code::Syntax, where, fmt::format("expected {}, but found {}", wanted, found), help);
}

void Grammar::error(const std::string& message) { throw fault("the parser failed: {}", message); }

Syntax read_syntax(const std::string& text, Diagnostics& diagnostics, uint32_t first_line) {
  Syntax syntax;
  if (text.size() > kMaxSourceBytes) {
    diagnostics.report(Code::Limit, {1, 1, 1}, "the source is too long: the limit is 16 MiB");
    return syntax;
  }
  Lexer lexer(text, syntax, diagnostics, first_line);
  Grammar(lexer, syntax).parse();
  if (diagnostics.error_count() > kMaxReported) return {};
  return syntax;
}

}  // namespace uir
