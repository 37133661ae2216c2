// Builds C text: indented lines, and the definitions that must stand above them.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

namespace uir {

class CodeText {
 public:
  // While it lives, each new line ends with a mark, such as that of origins.h.
  class Marking {
   public:
    Marking(CodeText& code, std::string mark)
        : code_(code), outer_(std::exchange(code.mark_, std::move(mark))) {}
    Marking(const Marking&) = delete;
    Marking& operator=(const Marking&) = delete;
    ~Marking() { code_.mark_ = std::move(outer_); }

   private:
    CodeText& code_;
    std::string outer_;
  };

  template <class... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    text_.append(2 * depth_, ' ').append(fmt::format(text, std::forward<Args>(args)...));
    text_.append(mark_).push_back('\n');
  }

  template <class... Args>
  void open(fmt::format_string<Args...> head, Args&&... args) {
    const std::string text = fmt::format(head, std::forward<Args>(args)...);
    line("{}{}{{", text, text.empty() ? "" : " ");
    depth_++;
  }

  void close(std::string_view rest = "") {
    depth_--;
    line("}}{}", rest);
  }

  // Puts a line that only a compiler with OpenMP should see at an earlier place in the text.
  void insert_if_openmp(size_t at, const std::string& line) {
    text_.insert(at, "#ifdef _OPENMP\n" + std::string(2 * depth_, ' ') + line + mark_ + "\n#endif\n");
  }

  // Has the lines from `first` up to `second` take turns with those from `second` on.
  void weave(size_t first, size_t second) {
    std::array parts = {std::string_view(text_).substr(first, second - first),
                        std::string_view(text_).substr(second)};
    std::string woven;
    while (!parts[0].empty() || !parts[1].empty()) {
      for (std::string_view& part : parts) {
        const std::string_view next = part.substr(0, part.find('\n') + 1);
        woven += next;
        part.remove_prefix(next.size());
      }
    }
    text_.replace(first, woven.size(), woven);
  }

  // Adds a comment to the last line.
  void remark(const std::string& text) { text_.insert(text_.size() - 1, "  // " + text); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string mark_;
  size_t depth_ = 0;
};

enum class Dialect : uint8_t { C, Cuda };

// Headers, types and helper functions, each printed once and only if it is used.
class Prelude {
 public:
  Dialect dialect = Dialect::C;
  std::string scope;  // what the file's public functions must put before the name of a definition

  // Whole files, which stand before the definitions, and outside their scope.
  void precede(std::string_view file) {
    if (files_.insert(file).second) preceding_.append(file).push_back('\n');
  }

  void include(const std::string& header) { headers_.insert(header); }

  // Gives `name`, and calls `make` for its definition the first time. What `make` defines comes earlier.
  template <class Make>
  std::string define(const std::string& name, Make make) {
    if (names_.insert(name).second) {
      const std::string definition = make();
      definitions_ += definition + "\n";
    }
    return name;
  }

  const std::set<std::string>& headers() const { return headers_; }
  const std::string& preceding() const { return preceding_; }
  const std::string& definitions() const { return definitions_; }

 private:
  std::set<std::string> headers_ = {"stdint.h"};
  std::set<std::string> names_;
  std::set<std::string_view> files_;
  std::string preceding_;
  std::string definitions_;
};

}  // namespace uir
