#include "formats/csv.h"

#include <csv.h>

#include <algorithm>

#include "text/strings.h"
#include "uir/error.h"

namespace uir {

std::vector<CsvRow> read_csv(std::string_view text, const std::string& path) {
  constexpr std::string_view kSeparators = ",;\t";
  constexpr size_t kMostAddedCells = size_t{1} << 20;
  using Rows = std::vector<CsvRow>;
  const std::string_view head = text.substr(0, text.find('\n'));
  const auto add_cell = [](void* cell, size_t length, void* rows) {
    static_cast<Rows*>(rows)->back().emplace_back(static_cast<char*>(cell), length);
  };
  const auto end_row = [](int /*ending*/, void* rows) { static_cast<Rows*>(rows)->emplace_back(); };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT);
  csv_set_delim(&parser, *std::ranges::max_element(kSeparators, {},
                                                   [&](char c) { return std::ranges::count(head, c); }));
  csv_set_space_func(&parser, [](unsigned char /*c*/) { return 0; });
  Rows rows(1);
  const bool is_whole =
      csv_parse(&parser, text.data(), text.size(), add_cell, end_row, &rows) == text.size() &&
      csv_fini(&parser, add_cell, end_row, &rows) == 0;
  csv_free(&parser);
  if (!is_whole)
    throw input_error("{}: row {} has a quotation mark that is out of place, or never closed", path,
                      rows.size());
  const auto is_blank = [](const std::string& cell) { return trim(cell).empty(); };
  std::erase_if(rows, [&](const CsvRow& row) { return std::ranges::all_of(row, is_blank); });
  if (rows.empty()) throw input_error("{} is empty", path);
  // Short rows are filled out, which under a long first row would take the square of the text's memory.
  if (rows.size() * rows[0].size() > text.size() + kMostAddedCells)
    throw input_error("{} has {} columns, but its rows have far fewer cells", path, rows[0].size());
  for (size_t number = 0; number < rows.size(); number++) {
    CsvRow& row = rows[number];
    if (!std::all_of(row.begin() + static_cast<int64_t>(std::min(row.size(), rows[0].size())), row.end(),
                     is_blank))
      throw input_error("{}: row {} has {} cells, but there are {} columns", path, number + 1, row.size(),
                        rows[0].size());
    row.resize(rows[0].size());
  }
  return rows;
}

std::string csv_row(const CsvRow& cells) {
  CsvRow written;
  for (const std::string& text : cells) {
    std::string cell;
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    written.push_back(cell.find_first_of(",;\"\r\n") == std::string::npos ? cell : '"' + cell + '"');
  }
  return join(written, ",") + "\r\n";
}

std::string inert_cell(const std::string& text) {
  const std::string shown = printable(text);
  return trim(shown).find_first_of("=+-@") == 0 ? "'" + shown : shown;
}

}  // namespace uir
