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
  if (digits.empty() || digits[0] == '-' ||
      std::from_chars(digits.begin(), digits.end(), ignored,
                      hex ? std::chars_format::hex : std::chars_format::general)
              .ptr != digits.end()) {
    return std::nullopt;
  }
  const bool whole =
      digits.find_first_not_of(hex ? "0123456789abcdef" : "0123456789") == std::string_view::npos;
  return Literal{whole ? Literal::Kind::Integer : Literal::Kind::Float, text};
}

// Programs that save tables write 3 as 3.0, and true as 1.
std::optional<Word> cell_value(const Literal& cell, DType dtype) {
  if (const std::optional<Word> word = cell.as(dtype)) return word;
  const std::optional<Word> real = cell.as(DType::F64);
  const double value = real ? from_word<double>(*real) : NAN;
  const bool fits = value >= static_cast<double>(lowest(dtype)) &&
                    value <= static_cast<double>(highest(dtype)) && std::fabs(value) < 0x1p53;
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
      append_code_point(cells.back(), c);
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
    if (trim(line).find(separator) == std::string_view::npos) continue;
    // Tabs among spaces are just blanks.
    const auto has_space = [](const std::string& cell) { return cell.find(' ') != std::string::npos; };
    if (separator != '\t' || std::ranges::none_of(cells_of(line, separator), has_space)) return separator;
  }
  return ' ';
}

// What a missing number looks like in a spreadsheet, R or pandas. It must not pass for a heading or a
// comment.
bool marks_a_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kGaps = {"NA", "N/A", "n/a", "null", "NULL", "None", "<NA>"};
  const bool spreadsheet_error =
      cell.size() > 2 && cell[0] == '#' &&
      cell.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == std::string_view::npos;
  return spreadsheet_error || std::ranges::count(kGaps, cell) > 0;
}

// A title or a header has words, and at most a few numbers such as a year.
bool is_heading(const std::vector<std::string>& cells, char separator) {
  const auto is_word = [](const std::string& cell) {
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c > 0x7f; };
    const bool has_digit =
        cell.find_first_of("0123456789") != std::string::npos;  // as in x1, but also in $5 or 5kg
    return (has_digit ? std::isalpha(static_cast<unsigned char>(cell[0])) != 0
                      : std::ranges::any_of(cell, is_letter)) &&
           !literal_in(cell) && !marks_a_gap(cell);
  };
  const auto words = std::ranges::count_if(cells, is_word);
  if (separator == ' ') return is_word(cells[0]) && 2 * words >= std::ssize(cells);
  return words > 0 &&
         std::ranges::none_of(cells, [](const std::string& cell) { return literal_in(cell).has_value(); });
}

class TableReader {
 public:
  explicit TableReader(DType dtype) : dtype_(dtype) {}

  void read(std::string_view line) {
    number_++;
    const char separator = rows_ > 0 ? separator_ : separator_of(line);
    const std::vector<std::string> cells = cells_of(line, separator);
    if (cells.empty() ||
        (cells[0].starts_with('#') && (!marks_a_gap(cells[0]) || (separator == ' ' && cells.size() > 1))))
      return;
    if (rows_ == 0 && !has_heading_ && cells[0].empty() && separator != '\t') {
      throw input_error(
          "line {} starts with an empty cell, as the header of a table with a row index does; save it with "
          "index=False",
          number_);
    }
    if (rows_ == 0 && is_heading(cells, separator)) {
      has_heading_ = true;
      return;
    }
    if (rows_++ == 0) columns_ = cells.size();
    separator_ = separator;
    if (cells.size() != columns_)
      throw input_error("line {} has {}, and the rows above have {}", number_,
                        counted(std::ssize(cells), "cell"), columns_);
    for (size_t column = 0; column < columns_; column++) read_cell(cells[column], column + 1);
  }

  Tensor finish() const {
    if (words_.empty()) throw input_error("it holds no numbers");
    Tensor tensor(dtype_, rows_ == 1 || columns_ == 1 ? Shape{std::ssize(words_)}
                                                      : Shape{rows_, static_cast<int64_t>(columns_)});
    for (int64_t k = 0; k < tensor.size(); k++) tensor.set(k, words_[k]);
    return tensor;
  }

 private:
  void read_cell(const std::string& text, size_t column) {
    std::string plain = text;
    if (separator_ == ';') {  // semicolons go with decimal commas
      has_point_ |= text.find('.') != std::string::npos;
      has_comma_ |= text.find(',') != std::string::npos;
      if (has_point_ && has_comma_)
        throw input_error(
            "line {}, cell {}: the numbers have both points and commas; save them with no thousands "
            "separator",
            number_, column);
      std::ranges::replace(plain, ',', '.');
    }
    const std::optional<Literal> cell = literal_in(plain);
    const std::optional<Word> word = cell ? cell_value(*cell, dtype_) : std::nullopt;
    if (!word)
      throw input_error("line {}, cell {}: {}", number_, column,
                        cell           ? cell->why_not(dtype_)
                        : text.empty() ? "it is empty"
                                       : fmt::format("'{}' is not a number", excerpt(text)));
    words_.push_back(*word);
  }

  DType dtype_;
  std::vector<Word> words_;
  size_t number_ = 0;  // of the line
  int64_t rows_ = 0;
  size_t columns_ = 0;
  char separator_ = ' ';
  bool has_heading_ = false;
  bool has_point_ = false;
  bool has_comma_ = false;
};

}  // namespace

bool looks_like_literal(std::string_view text) {
  return trim(text).starts_with('[') || literal_in(std::string(trim(text)));
}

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
    if (!word)
      throw input_error("{}{}", tensor.shape().empty() ? "" : element_text("at ", k, tensor.shape()) + ": ",
                        constant.literals[k].why_not(dtype));
    tensor.set(k, *word);
  }
  return tensor;
}

Tensor decode_table(std::string_view text, DType dtype) {
  TableReader reader(dtype);
  for (std::string_view line : split(text, '\n')) reader.read(line);
  return reader.finish();
}

std::string encode_table(const Tensor& tensor, char separator) {
  const int64_t columns = tensor.shape().size() < 2 ? 1 : tensor.shape().back();
  std::string text;
  for (int64_t k = 0; k < tensor.size(); k++)
    text.append(value_text(tensor.dtype(), tensor.get(k)))
        .push_back((k + 1) % columns == 0 ? '\n' : separator);
  return text;
}

}  // namespace uir
