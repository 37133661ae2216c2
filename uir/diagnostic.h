// What is wrong with a program, as data, and how that is shown to a person.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "uir/program.h"

namespace uir {

enum class Code : uint8_t {
  // Errors.
  Syntax,
  Name,
  Type,
  Shape,
  Slot,
  Loop,
  Order,
  Bounds,
  Race,
  Claim,
  Limit,
  Schedule,
  Gradient,
  // Warnings.
  RunsOutside,
  ReadOnce,
  OldVersion,
  ZeroDivisor,
  Unused,
};

std::string_view name_of(Code code);

struct Diagnostic {
  Code code = Code::Syntax;
  Span where = {};
  std::string message = {};
  std::string label = {};  // stands beside the marks under the source line
  std::vector<std::string> notes = {};

  // The range or alloc that would be right without its kind or its claim, and that could not be proved right
  // with it.
  Id unproved = Id::None;
  bool refuted = false;  // the claim is not only unproved, but false

  bool is_error() const { return code < Code::RunsOutside; }
  std::string_view severity() const { return is_error() ? "error" : "warning"; }

  Diagnostic& labelled(std::string text);
  Diagnostic& note(std::string text);
  Diagnostic& help(const std::string& text) { return note("help: " + text); }
};

class Diagnostics {
 public:
  // The reference is good until the next report.
  Diagnostic& report(Code code, Span where, std::string message);

  const std::vector<Diagnostic>& all() const { return list_; }
  std::span<Diagnostic> from(size_t first) { return std::span(list_).subspan(first); }
  size_t error_count() const { return errors_; }
  void sort_by_place();

  // Gives its chain of calls to each diagnostic from number `first` on.
  void trace_calls(const Program& program, size_t first);

 private:
  std::vector<Diagnostic> list_;
  size_t errors_ = 0;
};

// Notes that lead from a line of a function out to the program's own call. None for any other line.
std::vector<std::string> chain_of_calls(const Program& program, Span where);

// Each diagnostic with its source line, marks under the place, and its notes.
std::string render(const std::vector<Diagnostic>& diagnostics, const Source& source, bool colour = false);

}  // namespace uir
