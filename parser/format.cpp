#include "parser/format.h"

#include <algorithm>
#include <map>

#include "parser/syntax.h"
#include "text/strings.h"

namespace uir {
namespace {

constexpr size_t kCommentColumn = 34;

struct Row {
  std::string code;
  std::string_view comment;
  std::string_view indent = {};
};

void append_paragraph(std::string& out, const std::vector<Row>& rows) {
  size_t column = kCommentColumn;
  for (const Row& row : rows) {
    if (!row.comment.empty()) column = std::max(column, row.indent.size() + row.code.size() + 2);
  }
  if (!out.empty()) out += '\n';
  for (const Row& row : rows) {
    out.append(row.indent).append(row.code);
    if (!row.code.empty() && !row.comment.empty())
      out.append(column - row.indent.size() - row.code.size(), ' ');
    out.append(row.comment).push_back('\n');
  }
}

}  // namespace

std::optional<std::string> format_source(const std::string& text, Diagnostics& diagnostics) {
  const Syntax syntax = read_syntax(text, diagnostics);
  if (diagnostics.error_count() > 0) return std::nullopt;
  std::map<uint32_t, Row> rows;
  for (const SyntaxLine& line : syntax.lines) rows[line.op.where.line].code = line_text(line);
  for (const SyntaxComment& comment : syntax.comments) rows[comment.where.line].comment = trim(comment.text);

  std::string out;
  std::vector<Row> paragraph;
  bool in_function = false;
  for (auto& [line, row] : rows) {
    const bool opens = row.code.starts_with("func");
    row.indent = in_function && !opens ? "  " : "";
    in_function = opens || (in_function && !row.code.starts_with("return"));
    paragraph.push_back(std::move(row));
    if (rows.contains(line + 1)) continue;
    append_paragraph(out, paragraph);
    paragraph.clear();
  }
  return out;
}

}  // namespace uir
