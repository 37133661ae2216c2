#include "lsp/document.h"

#include <fmt/core.h>

#include <algorithm>

#include "lsp/uri.h"
#include "passes/schedule/schedule.h"
#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "verifier/verify.h"

namespace uir::lsp {
namespace {

constexpr std::string_view kMarkBytes = "\xef\xbb\xbf";
constexpr std::string_view kReplacementBytes = "\xef\xbf\xbd";

uint32_t coordinate(const Json& position, const char* key) {
  const Json& value = position.at(key);
  if (!value.is_number_unsigned())
    throw RequestError{ErrorCode::InvalidParams, fmt::format("a {} is a whole number, from 0", key)};
  return static_cast<uint32_t>(std::min<uint64_t>(value.get<uint64_t>(), INT32_MAX));
}

}  // namespace

Document::Document(std::string uri, Language language, std::string_view text, Client client)
    : uri_(std::move(uri)),
      language_(language),
      client_(std::move(client)),
      has_mark_(text.starts_with(kMarkBytes)) {
  if (has_mark_) text.remove_prefix(kMarkBytes.size());
  for (size_t end = 0; (end = text.find_first_of("\r\n")) != std::string_view::npos;) {
    lines_.emplace_back(text.substr(0, end));
    line_end_ = text.substr(end, text.substr(end).starts_with("\r\n") ? 2 : 1);
    text.remove_prefix(end + line_end_.size());
  }
  lines_.emplace_back(text);
}

std::string_view Document::line(uint32_t number) const {
  return number >= 1 && number <= lines_.size() ? std::string_view(lines_[number - 1]) : "";
}

std::string Document::text_above(uint32_t number) const {
  std::string text;
  for (uint32_t k = 1; k < number && k <= line_count(); k++) {
    text += line(k);
    if (k < line_count()) text += '\n';
  }
  return text;
}

std::string_view Document::text_before(Span place) const {
  const std::string_view whole = line(place.line);
  std::string_view rest = whole;
  for (uint32_t column = 1; column < place.column && !rest.empty(); column++) take_code_point(rest);
  return whole.substr(0, whole.size() - rest.size());
}

Span Document::end_of_line(uint32_t number) const {
  return {number, static_cast<uint32_t>(code_points_in(line(number))) + 1, 0};
}

std::optional<LineToken> Document::token_at(Span place) const {
  std::optional<LineToken> found;
  for (const LineToken& token : tokens(place.line)) {
    if (token.kind <= LineToken::Kind::Literal && token.where.column <= place.column &&
        place.column <= token.where.column + token.where.length)
      found = token;
  }
  return found;
}

std::vector<uint32_t> Document::scope_of(uint32_t number) const {
  std::vector<uint32_t> outside;
  std::vector<uint32_t> inside;
  for (uint32_t at = 1; at <= line_count(); at++) {
    const auto starts_with = [&](std::string_view keyword) { return trim(line(at)).starts_with(keyword); };
    (inside.empty() && !starts_with("func") ? outside : inside).push_back(at);
    if (inside.empty() || (!starts_with("return") && at < line_count())) continue;
    if (inside.front() <= number && number <= at) return inside;
    inside.clear();
  }
  return outside;
}

Program Document::parsed_above(uint32_t number, Diagnostics& diagnostics) const {
  return parse({path_of(uri_), text_above(number)}, diagnostics, read_used);
}

std::vector<FunctionSummary> Document::functions() const {
  return functions_for({path_of(uri_), text_above(line_count() + 1)}, read_used);
}

std::optional<FunctionSummary> Document::function_named(const std::string& name) const {
  const std::vector<FunctionSummary> all = functions();
  const auto found = std::ranges::find(all, name, &FunctionSummary::name);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

uint32_t Document::units_of(char32_t c) const {
  if (client_.encoding == Encoding::Utf32) return 1;
  if (client_.encoding == Encoding::Utf16) return c < 0x10000 ? 1 : 2;
  return c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
}

uint32_t Document::units_before(uint32_t line) const { return line == 1 && has_mark_ ? units_of(0xfeff) : 0; }

// A position past the end of a line is that end, and one inside a character is its start.
Span Document::place_of(const Json& position) const {
  Span place = {coordinate(position, "line") + 1, 1, 0};
  const uint32_t wanted = coordinate(position, "character");
  if (place.line > line_count()) return end_of_line(line_count());
  uint32_t units = units_before(place.line);
  for (std::string_view rest = line(place.line); !rest.empty(); place.column++) {
    units += units_of(take_code_point(rest));
    if (units > wanted) break;
  }
  return place;
}

uint32_t Document::character_of(Span place) const {
  uint32_t units = units_before(place.line);
  for (std::string_view rest = text_before(place); !rest.empty();) units += units_of(take_code_point(rest));
  return units;
}

Json Document::position_of(Span place) const {
  place.line = std::clamp<uint32_t>(place.line, 1, line_count());
  return {{"line", place.line - 1}, {"character", character_of(place)}};
}

Json Document::range_of(Span span) const {
  return {{"start", position_of(span)}, {"end", position_of({span.line, span.column + span.length, 0})}};
}

void Document::check_editable() const {
  for (uint32_t number = 1; number <= line_count(); number++) {
    if (line(number).find(kReplacementBytes) == std::string_view::npos) continue;
    throw RequestError{
        ErrorCode::RequestFailed,
        fmt::format("line {} has U+FFFD or a byte that is not UTF-8; mend that first", number)};
  }
}

const Document::Findings& Document::findings() const {
  if (findings_) return *findings_;
  Findings found;
  Diagnostics diagnostics;
  if (language_ == Language::Schedule) {
    parse_schedule(text_above(line_count() + 1), diagnostics);
  } else {
    found.analysis = analyse(parsed_above(line_count() + 1, diagnostics), diagnostics);
    found.facts = line_facts(found.analysis);
    // A function's lines have no facts of their own, and a call has those of its results.
    std::erase_if(found.facts,
                  [&](const LineFacts& each) { return found.analysis[each.id].depth_of_name() > 0; });
    const Program& program = found.analysis.program;
    for (LineFacts& each : found.facts) {
      for (Span at = program[each.id].where; const Expansion* step = program.expansion_at(at);
           at = step->call)
        each.line = step->call.line;
    }
  }
  found.diagnostics = diagnostics.all();
  return findings_.emplace(std::move(found));
}

}  // namespace uir::lsp
