#include "runtime/files/text_data.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "parser/parser.h"
#include "uir/error.h"
#include "uir/text/strings.h"
#include "uir/text/unicode.h"

namespace uir {
namespace {

// A cell as a literal, if it is one in any letter case.
std::optional<Literal> literal_in(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (text.starts_with("\xe2\x88\x92")) text.replace(0, 3, "-");  // a Unicode minus
  if (text == "true" || text == "false") return Literal{Literal::Kind::Bool, text};
  std::string_view digits = text;
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hex = digits.starts_with("0x");
  if (hex) digits.remove_prefix(2);
  double ignored = 0;
  if (digits.empty() || digits[0] == '-' || std::from_chars(digits.begin(), digits.end(), ignored, hex ? std::chars_format::hex : std::chars_format::general).ptr != digits.end()) {
    return std::nullopt;
  }
  const bool whole = digits.find_first_not_of(hex ? "0123456789abcdef" : "0123456789") == std::string_view::npos;
  return Literal{whole ? Literal::Kind::Integer : Literal::Kind::Float, text};
}

// Programs that save tables write 3 as 3.0, and true as 1.
std::optional<Word> cell_value(const Literal& cell, DType dtype) {
  if (const std::optional<Word> word = cell.as(dtype)) return word;
  const std::optional<Word> real = cell.as(DType::F64);
  const double value = real ? from_word<double>(*real) : NAN;
  const bool fits = value >= static_cast<double>(lowest(dtype)) && value <= static_cast<double>(highest(dtype)) && std::fabs(value) < 0x1p53;
  return fits && value == std::trunc(value) ? std::optional(from_double(dtype, value)) : std::nullopt;
}

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  while (!line.empty()) {
    char32_t c = take_code_point(line);
    if (c == 0xa0 || (c == '\t' && separator != '\t')) c = ' ';
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || c != static_cast<char32_t>(separator)) {
      append_code_point(cells.back(), c == ',' && separator == ';' ? '.' : c);  // semicolons go with decimal commas
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

char separator_of(std::string_view line) {
  for (const char separator : {';', '\t', ','}) {
    if (trim(line).find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

// A title or a header has words, and at most a few numbers such as a year.
bool is_heading(std::string_view line) {
  const char separator = separator_of(line);
  const std::vector<std::string> cells = cells_of(line, separator);
  const auto is_word = [](const std::string& cell) { return !cell.empty() && !std::isdigit(static_cast<unsigned char>(cell[0])) && !literal_in(cell); };
  return separator == ' ' ? is_word(cells[0]) && std::ranges::count_if(cells, is_word) * 2 >= std::ssize(cells)
                          : std::ranges::any_of(cells, is_word) && std::ranges::none_of(cells, [](const std::string& cell) { return literal_in(cell).has_value(); });
}

}  // namespace

bool looks_like_literal(std::string_view text) { return trim(text).starts_with('[') || literal_in(std::string(trim(text))); }

Tensor decode_literal(std::string_view text, DType dtype) {
  std::string line = "%data = const " + std::string(text);
  std::ranges::replace(line, '\n', ' ');
  Diagnostics diagnostics;
  const Program program = parse(line, diagnostics);
  if (diagnostics.error_count() > 0) throw input_error("{}", diagnostics.all()[0].message);
  const Statement& constant = program[program.ids().back()];
  Tensor tensor(dtype, constant.literal_shape);
  for (int64_t k = 0; k < tensor.size(); k++) {
    const std::optional<Word> word = constant.literals[k].as(dtype);
    if (!word) throw input_error("{}{}", tensor.shape().empty() ? "" : element_text("at ", k, tensor.shape()) + ": ", constant.literals[k].why_not(dtype));
    tensor.set(k, *word);
  }
  return tensor;
}

Tensor decode_table(std::string_view text, DType dtype) {
  std::vector<Word> words;
  int64_t rows = 0;
  size_t columns = 0;
  size_t number = 0;
  char separator = 0;
  for (std::string_view line : split(text, '\n')) {
    number++;
    if (trim(line).starts_with('#') || cells_of(line, separator_of(line)).empty() || (rows == 0 && is_heading(line))) continue;
    if (rows == 0) separator = separator_of(line) == '\t' ? ' ' : separator_of(line);
    const std::vector<std::string> cells = cells_of(line, separator);
    if (rows++ == 0) columns = cells.size();
    if (cells.size() != columns) throw input_error("line {} has {}, and the rows above have {}", number, counted(std::ssize(cells), "cell"), columns);
    for (size_t column = 0; column < columns; column++) {
      const std::optional<Literal> cell = literal_in(cells[column]);
      const std::optional<Word> word = cell ? cell_value(*cell, dtype) : std::nullopt;
      if (!word) throw input_error("line {}, cell {}: {}", number, column + 1, cell ? cell->why_not(dtype) : fmt::format("'{}' is not a number", excerpt(cells[column])));
      words.push_back(*word);
    }
  }
  if (words.empty()) throw input_error("it holds no numbers");
  Tensor tensor(dtype, rows == 1 || columns == 1 ? Shape{std::ssize(words)} : Shape{rows, static_cast<int64_t>(columns)});
  for (int64_t k = 0; k < tensor.size(); k++) tensor.set(k, words[k]);
  return tensor;
}

std::string encode_table(const Tensor& tensor, char separator) {
  const int64_t columns = tensor.shape().size() < 2 ? 1 : tensor.shape().back();
  std::string text;
  for (int64_t k = 0; k < tensor.size(); k++) text.append(value_text(tensor.dtype(), tensor.get(k))).push_back((k + 1) % columns == 0 ? '\n' : separator);
  return text;
}

}  // namespace uir
