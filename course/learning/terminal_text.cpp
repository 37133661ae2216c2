// md4c reads the Markdown and calls back. Text is collected until its block ends, and then written out.
#include "course/learning/terminal_text.h"

#include <md4c.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "text/strings.h"

namespace uir {
namespace {

// Columns on the screen: neither the later bytes of a character nor colour codes take any.
size_t columns_of(std::string_view text) {
  size_t columns = 0;
  for (size_t k = 0; k < text.size(); k++) {
    if (text[k] == '\x1b') {
      k = std::min(text.find('m', k), text.size());
    } else if ((static_cast<unsigned char>(text[k]) & 0xc0) != 0x80) {
      columns++;
    }
  }
  return columns;
}

class TerminalWriter {
 public:
  TerminalWriter(size_t width, bool colour, std::filesystem::path folder)
      : width_(width), colour_(colour), folder_(std::move(folder)) {}

  void enter(MD_BLOCKTYPE type, const void* detail) {
    if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) {
      wrap();
      lists_.push_back(type == MD_BLOCK_OL ? static_cast<const MD_BLOCK_OL_DETAIL*>(detail)->start : 0);
    }
    if (type == MD_BLOCK_LI) marker_ = lists_.back() == 0 ? "-" : std::to_string(lists_.back()++) + ".";
    if (type == MD_BLOCK_TR) rows_.emplace_back();
    if (type == MD_BLOCK_TABLE) in_table_ = true;
  }

  void leave(MD_BLOCKTYPE type) {
    switch (type) {
      case MD_BLOCK_H:
        out += colour_ ? "\x1b[1;4m" + text_ + "\x1b[0m\n"
                       : text_ + "\n" + std::string(columns_of(text_), '-') + "\n";
        text_.clear();
        break;
      case MD_BLOCK_CODE:
        for (std::string_view line : split(text_, '\n'))
          out += line.empty() ? "\n" : "    " + std::string(line) + "\n";
        text_.clear();
        break;
      case MD_BLOCK_TH:
      case MD_BLOCK_TD: return rows_.back().push_back(std::exchange(text_, ""));
      case MD_BLOCK_TABLE:
        write_table(std::exchange(rows_, {}));
        in_table_ = false;
        break;
      case MD_BLOCK_LI: wrap(); return marker_.clear();  // an item with no prose has not used it
      case MD_BLOCK_UL:
      case MD_BLOCK_OL: lists_.pop_back(); break;
      case MD_BLOCK_P: wrap(); break;
      default: return;
    }
    while (out.ends_with("\n\n")) out.pop_back();
    out += "\n";
  }

  void span(MD_SPANTYPE type, const void* detail, bool entering) {
    if (type == MD_SPAN_IMG && entering) text_ += "Picture: ";
    if (type == MD_SPAN_IMG && !entering) point_to(static_cast<const MD_SPAN_IMG_DETAIL*>(detail)->src);
    if (type != MD_SPAN_CODE && type != MD_SPAN_STRONG && type != MD_SPAN_EM) return;
    if (!colour_ || in_table_) {
      text_ += type == MD_SPAN_CODE && !in_table_ ? "`" : "";
    } else {
      text_ += !entering ? "\x1b[0m" : type == MD_SPAN_CODE ? "\x1b[36m" : "\x1b[1m";
    }
  }

  void text(MD_TEXTTYPE type, std::string_view text) {
    text_ += type == MD_TEXT_SOFTBR || type == MD_TEXT_BR ? " " : printable(text, true);
  }

  std::string out;

 private:
  // The path has a line to itself and is never wrapped, so that it can be copied.
  void point_to(const MD_ATTRIBUTE& source) {
    wrap();
    out += "    " + printable((folder_ / std::string(source.text, source.size)).string()) + "\n";
  }

  // If it is too wide, each row becomes an item, with its other cells under their columns' headings.
  void write_table(const std::vector<std::vector<std::string>>& rows) {
    const std::string table = table_text(rows, {}, "    ");
    const auto fits = [&](std::string_view line) { return columns_of(line) <= width_; };
    if (rows.size() < 2 || std::ranges::all_of(split(table, '\n'), fits)) {
      out += table;
      return;
    }
    for (size_t row = 1; row < rows.size(); row++) {
      for (size_t k = 0; k < std::min(rows[row].size(), rows[0].size()); k++) {
        const std::string heading = rows[0][k].empty() ? "" : rows[0][k] + ": ";
        out += wrapped_line((k == 0 ? "  - " : "    ") + heading + rows[row][k], width_, 6);
      }
    }
  }

  void wrap() {
    if (text_.empty()) return;
    const std::string indent(4 * lists_.size(), ' ');
    std::string line = indent;
    if (!marker_.empty() && marker_.size() < 4)
      line.replace(indent.size() - 1 - marker_.size(), marker_.size(), marker_);
    out += wrapped_line(line + text_, width_, indent.size());
    text_.clear();
    marker_.clear();
  }

  size_t width_;
  bool colour_;
  std::filesystem::path folder_;
  bool in_table_ = false;
  std::string text_;
  std::string marker_;
  std::vector<unsigned> lists_;  // the next number of each open list, or 0 for one with bullets
  std::vector<std::vector<std::string>> rows_;
};

TerminalWriter& writer_at(void* data) { return *static_cast<TerminalWriter*>(data); }

}  // namespace

size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 20 ? size.ws_col - 1 : 0;
}

std::string wrapped_line(std::string_view text, size_t width, size_t indent) {
  const size_t margin = std::min(text.find_first_not_of(' '), text.size());
  std::string lines;
  std::string line(margin, ' ');
  bool has_words = false;
  for (std::string_view word : split(text.substr(margin), ' ')) {
    if (has_words && width > 0 && columns_of(line) + 1 + columns_of(word) > width) {
      lines += std::exchange(line, std::string(indent, ' ')) + "\n";
    } else if (has_words) {
      line += ' ';
    }
    line += word;
    has_words = true;
  }
  return lines + line + "\n";
}

std::string terminal_text(std::string_view markdown, size_t width, bool colour,
                          const std::filesystem::path& folder) {
  MD_PARSER parser{};
  parser.flags = MD_FLAG_TABLES | MD_FLAG_NOHTML;
  parser.enter_block = [](MD_BLOCKTYPE type, void* detail, void* data) {
    writer_at(data).enter(type, detail);
    return 0;
  };
  parser.leave_block = [](MD_BLOCKTYPE type, void* /*detail*/, void* data) {
    writer_at(data).leave(type);
    return 0;
  };
  parser.enter_span = [](MD_SPANTYPE type, void* detail, void* data) {
    writer_at(data).span(type, detail, true);
    return 0;
  };
  parser.leave_span = [](MD_SPANTYPE type, void* detail, void* data) {
    writer_at(data).span(type, detail, false);
    return 0;
  };
  parser.text = [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* data) {
    writer_at(data).text(type, {text, size});
    return 0;
  };
  TerminalWriter writer(width, colour, folder);
  md_parse(markdown.data(), static_cast<MD_SIZE>(markdown.size()), &parser, &writer);
  return std::move(writer.out);
}

}  // namespace uir
