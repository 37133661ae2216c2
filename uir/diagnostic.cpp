#include "uir/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/strings.h"
#include "text/unicode.h"
#include "uir/limits.h"

namespace uir {
namespace {

constexpr size_t kShownColumns = 140;

// The part of a line to show, and where the marks go in it.
struct Quotation {
  std::string text;
  size_t indent;
  size_t marks;
};

Quotation quote(std::string_view line, Span where) {
  const size_t before = where.column > 0 ? where.column - 1 : 0;
  const size_t skipped = before > kShownColumns - 40 ? before - 40 : 0;
  for (size_t k = 0; k < skipped && !line.empty(); k++) take_code_point(line);
  const std::string lead = skipped > 0 ? "..." : "";
  const size_t marks = std::clamp<size_t>(where.length, 1, kShownColumns - (before - skipped));
  return {lead + excerpt(line, kShownColumns), lead.size() + before - skipped, marks};
}

}  // namespace

std::string_view name_of(Code code) {
  constexpr std::array<std::string_view, 18> kNames = {
      "syntax",   "name",         "type",      "shape",       "slot",         "loop",
      "order",    "bounds",       "race",      "claim",       "limit",        "schedule",
      "gradient", "runs-outside", "read-once", "old-version", "zero-divisor", "unused"};
  return kNames[static_cast<size_t>(code)];
}

Diagnostic& Diagnostic::labelled(std::string text) {
  label = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::note(std::string text) {
  notes.push_back(std::move(text));
  return *this;
}

Diagnostic& Diagnostics::report(Code code, Span where, std::string message) {
  static thread_local Diagnostic unlisted;
  unlisted = {code, where, std::move(message)};
  const size_t warnings = list_.size() - std::min(errors_, kMaxReported + 1);
  const size_t earlier = unlisted.is_error() ? errors_++ : warnings;
  if (earlier < kMaxReported) return list_.emplace_back(std::move(unlisted));
  if (earlier == kMaxReported && unlisted.is_error())
    list_.push_back({Code::Limit, where, fmt::format("too many errors: the limit is {}", kMaxReported)});
  return unlisted;
}

void Diagnostics::sort_by_place() {
  std::ranges::stable_sort(list_, {},
                           [](const Diagnostic& d) { return std::pair(d.where.line, d.where.column); });
}

void Diagnostics::trace_calls(const Program& program, size_t first) {
  for (Diagnostic& diagnostic : from(first)) {
    const std::vector<std::string> chain = chain_of_calls(program, diagnostic.where);
    diagnostic.notes.insert(diagnostic.notes.begin(), chain.begin(), chain.end());
  }
}

std::vector<std::string> chain_of_calls(const Program& program, Span where) {
  std::vector<std::string> notes;
  for (const Expansion* step = nullptr; (step = program.expansion_at(where)); where = step->call) {
    const std::string place = step->file ? fmt::format("{}:{}: {}", step->file->name, step->line,
                                                       trim(split(step->file->text, '\n')[step->line - 1]))
                                         : fmt::format("line {}", step->line);
    notes.push_back(fmt::format("{} {}, at {}", notes.empty() ? "in" : "called by", step->function, place));
  }
  if (!notes.empty()) notes.push_back(fmt::format("called on line {}", where.line));
  return notes;
}

std::string render(const std::vector<Diagnostic>& diagnostics, const Source& source, bool colour) {
  if (diagnostics.empty()) return "";
  const auto paint = [&](std::string_view style, const std::string& text) {
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  };
  const std::vector<std::string_view> lines = split(source.text, '\n');
  std::string out;
  for (const Diagnostic& diagnostic : diagnostics) {
    const Span where = diagnostic.where;
    const std::string_view style = diagnostic.is_error() ? "1;31" : "1;33";
    const std::string margin(std::to_string(where.line).size(), ' ');
    if (!out.empty()) out += '\n';
    out += paint(style, fmt::format("{}[{}]", diagnostic.severity(), name_of(diagnostic.code)));
    out += paint("1", ": " + printable(diagnostic.message)) + '\n';
    out += fmt::format("{}{} {}:{}:{}\n", margin, paint("34", "-->"), printable(source.name), where.line,
                       where.column);
    if (where.line >= 1 && where.line <= lines.size()) {
      const Quotation shown = quote(lines[where.line - 1], where);
      const std::string label = diagnostic.label.empty() ? "" : " " + printable(diagnostic.label);
      out += paint("34", margin + " |") + '\n';
      out += fmt::format("{} {}\n", paint("34", fmt::format("{} |", where.line)), shown.text);
      out += fmt::format("{} {}{}\n", paint("34", margin + " |"), std::string(shown.indent, ' '),
                         paint(style, std::string(shown.marks, '^') + label));
    }
    for (const std::string& note : diagnostic.notes) {
      out += fmt::format("{} {}\n", paint("34", margin + " ="), excerpt(note, 600));
    }
  }
  return out;
}

}  // namespace uir
