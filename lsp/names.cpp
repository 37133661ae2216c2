#include "lsp/names.h"

#include <fmt/core.h>

#include "lsp/features.h"
#include "lsp/uri.h"
#include "text/strings.h"

namespace uir::lsp {
namespace {

std::optional<LineToken> name_under_cursor(const Document& document, const Json& params) {
  std::optional<LineToken> token = document.token_at(document.place_of(params.at("position")));
  return token && token->kind == LineToken::Kind::Name ? token : std::nullopt;
}

Occurrences occurrences_under_cursor(const Document& document, const Json& params) {
  const std::optional<LineToken> name = name_under_cursor(document, params);
  return name ? occurrences_of(document, *name) : Occurrences();
}

bool is_definition(const Occurrences& occurrences, Span span) {
  return occurrences.definition && occurrences.definition->line == span.line &&
         occurrences.definition->column == span.column;
}

Json location_of(const Document& document, Span span) {
  return {{"uri", document.uri()}, {"range", document.range_of(span)}};
}

Json location_of(const Document& document, const FunctionSummary& function) {
  if (function.file.empty()) return location_of(document, function.where);
  const auto position = [&](uint32_t column) {
    return Json{{"line", function.where.line - 1}, {"character", column - 1}};
  };
  return {{"uri", uri_of(function.is_standard ? document.client().data_folder + "/" + function.file
                                              : function.file)},
          {"range",
           {{"start", position(function.where.column)},
            {"end", position(function.where.column + function.where.length)}}}};
}

// Names are defined at the start of a line, and as the operands and attributes of a function.
bool defines(const std::vector<LineToken>& line, const LineToken& token, const std::string& name) {
  if (line[0].text == "func")
    return token.text == (token.kind == LineToken::Kind::Key ? name.substr(1) : name);
  return token.text == name && std::all_of(line.data(), &token, [](const LineToken& before) {
           return before.kind == LineToken::Kind::Name;
         });
}

LineToken name_to_rename(const Document& document, const Json& params) {
  const std::optional<LineToken> name = name_under_cursor(document, params);
  if (!name) throw RequestError{ErrorCode::RequestFailed, "only a name, such as %x, can be renamed"};
  if (const std::optional<Span> place = occurrences_of(document, *name).definition;
      place && place->length < name->text.size())
    throw RequestError{ErrorCode::RequestFailed,
                       "this is an attribute of the function, which its callers name too"};
  document.check_editable();
  return *name;
}

// The user may leave the % out. The lexer decides what a name is.
LineToken new_name_from(const std::string& given) {
  const std::string text = given.starts_with('%') ? given : fmt::format("%{}", given);
  const std::vector<LineToken> tokens = line_tokens(text, 1);
  if (!tokens.empty() && tokens[0].kind == LineToken::Kind::Name && tokens[0].text == text) return tokens[0];
  throw RequestError{
      ErrorCode::RequestFailed,
      fmt::format("'{}' is not a name: a name is % and then letters, digits or _", excerpt(given))};
}

}  // namespace

// As in the parser, a use means the nearest definition above its line. A use above them all goes with the
// first.
Occurrences occurrences_of(const Document& document, const LineToken& name) {
  Occurrences found;
  for (const uint32_t number : document.scope_of(name.where.line)) {
    if (document.line(number).find(name.text.substr(1)) == std::string_view::npos) continue;
    const std::vector<LineToken> tokens = document.tokens(number);
    const auto own = std::ranges::find_if(
        tokens, [&](const LineToken& token) { return defines(tokens, token, name.text); });
    const auto add_uses = [&] {
      for (const LineToken& token : tokens) {
        if (token.text == name.text && (own == tokens.end() || &token != &*own))
          found.all.push_back(token.where);
      }
    };
    if (own != tokens.end() && found.definition && op_among(tokens)) {
      add_uses();
      if (number > name.where.line || (number == name.where.line && name.where.column > own->where.column))
        break;
      found = {own->where, {own->where}};
      continue;
    }
    if (own != tokens.end() && !found.definition) found.definition = own->where;
    if (own != tokens.end()) found.all.push_back(own->where);
    add_uses();
  }
  return found;
}

Json definition(const Document& document, const Json& params) {
  const std::optional<LineToken> token = document.token_at(document.place_of(params.at("position")));
  if (token && token->kind == LineToken::Kind::Function) {
    const std::optional<FunctionSummary> function = document.function_named(token->text);
    return function ? location_of(document, *function) : Json();
  }
  const std::optional<Span> span = occurrences_under_cursor(document, params).definition;
  return span ? location_of(document, *span) : Json();
}

Json references(const Document& document, const Json& params) {
  const bool with_definition = params.value(Json::json_pointer("/context/includeDeclaration"), true);
  const Occurrences occurrences = occurrences_under_cursor(document, params);
  Json list = Json::array();
  for (const Span span : occurrences.all) {
    if (with_definition || !is_definition(occurrences, span)) list.push_back(location_of(document, span));
  }
  return list;
}

Json highlights(const Document& document, const Json& params) {
  constexpr int kRead = 2, kWrite = 3;
  const Occurrences occurrences = occurrences_under_cursor(document, params);
  Json list = Json::array();
  for (const Span span : occurrences.all)
    list.push_back(
        {{"range", document.range_of(span)}, {"kind", is_definition(occurrences, span) ? kWrite : kRead}});
  return list;
}

Json prepare_rename(const Document& document, const Json& params) {
  const LineToken name = name_to_rename(document, params);
  return {{"range", document.range_of(name.where)}, {"placeholder", name.text}};
}

Json rename_name(const Document& document, const Json& params) {
  const LineToken name = name_to_rename(document, params);
  LineToken wanted = new_name_from(params.at("newName").get<std::string>());
  wanted.where.line = name.where.line;  // for its scope
  const Occurrences clashes = occurrences_of(document, wanted);
  if (wanted.text != name.text && !clashes.all.empty()) {
    throw RequestError{ErrorCode::RequestFailed,
                       fmt::format("{} is already {} on line {}", excerpt(wanted.text),
                                   clashes.definition ? "defined" : "used",
                                   clashes.definition.value_or(clashes.all[0]).line)};
  }
  Json edits = Json::array();
  for (const Span span : occurrences_of(document, name).all)
    edits.push_back({{"range", document.range_of(span)}, {"newText", wanted.text}});
  Json result;
  result["changes"][document.uri()] = std::move(edits);
  return result;
}

}  // namespace uir::lsp
