// The verifier's facts about a line: in full under the pointer, and in short at the end of the line.
#include <fmt/core.h>

#include <algorithm>

#include "lsp/features.h"
#include "lsp/names.h"
#include "passes/schedule/schedule.h"
#include "text/strings.h"

namespace uir::lsp {
namespace {

// A line of code, a paragraph and a list. The user's text appears only as code, so it is never read as
// markup.
struct Card {
  std::string code;
  std::string paragraph = {};
  std::vector<std::pair<std::string, std::string>> rows = {};
};

Json hover_result(const Document& document, const Card& card, Span where) {
  const bool markdown = document.client().shows_markdown;
  std::string text = markdown ? fmt::format("```uir\n{}\n```", card.code) : card.code;
  if (!card.paragraph.empty()) text += fmt::format("\n\n{}", card.paragraph);
  if (!card.rows.empty()) text += '\n';
  for (const auto& [label, value] : card.rows)
    text += markdown ? fmt::format("\n- {}: `{}`", label, value) : fmt::format("\n{}: {}", label, value);
  return {{"contents", {{"kind", markdown ? "markdown" : "plaintext"}, {"value", text}}},
          {"range", document.range_of(where)}};
}

std::string choices_text(std::span<const std::string_view> words) {
  return join({words.begin(), words.end()}, ", ");
}

Card op_card(Op op) {
  Card card{usage_of(op), meaning_of(op)};
  for (const AttrInfo& attribute : all_attrs()) {
    if (!attribute.words.empty() && info(op).allows(*attr_named(attribute.name)))
      card.rows.emplace_back(attribute.name, choices_text(attribute.words));
  }
  return card;
}

Card function_card(const FunctionSummary& function) {
  Card card{"func " + excerpt(function.header, 200)};
  if (!function.comment.empty()) card.code += "\n# " + excerpt(function.comment, 600);
  return card;
}

void add_facts(Card& card, const Analysis& analysis, const LineFacts& line) {
  const Fact& fact = analysis.facts[line.id];
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) card.rows.emplace_back(label, excerpt(value, 200));
  };
  add("type", line.type);
  if (fact.category == Category::Value || fact.category == Category::View)
    add("shape", fmt::format("{} ({})", list_text(fact.extents()), elements_text(fact.extents().product())));
  add("interval", line.interval);
  if (fact.buffer != Id::None && fact.buffer != line.id)
    add("buffer", analysis.program.spelling(fact.buffer));
  std::string runs = line.runs;
  if (runs.starts_with("in ")) {
    const std::vector<Id> loops = analysis.placement.loops_around(line.id);
    for (size_t k = loops.size() - 1; k-- > 0;)
      runs.append(", inside ").append(analysis.program.spelling(loops[k]));
  }
  add("runs", runs);
}

Card name_card(const Document& document, const std::string& name, Span definition) {
  std::string_view statement = document.line(definition.line);
  std::string comment;
  if (const LineToken last = document.tokens(definition.line).back(); last.kind == LineToken::Kind::Comment) {
    statement = document.text_before(last.where);
    comment = fmt::format("  {}", last.text);
  }
  Card card{excerpt(fmt::format("{}{}", trim(statement), comment), 200)};
  const Document::Findings& found = document.findings();
  const auto line = std::ranges::find_if(found.facts, [&](const LineFacts& each) {
    return each.line == definition.line && each.name == name.substr(1);
  });
  if (line != found.facts.end()) add_facts(card, found.analysis, *line);
  return card;
}

// The lexer of programs serves to find a directive's verb too.
std::optional<Card> directive_card(const Document& document, const LineToken& token) {
  if (!trim(document.text_before(token.where)).empty()) return std::nullopt;
  for (const DirectiveForm& directive : directive_forms()) {
    if (directive.name != token.text) continue;
    Card card{fmt::format("{} {}", directive.name, directive.form)};
    for (const DirectiveForm::Option& option : directive.options)
      card.rows.emplace_back(option.key, choices_text(option.words));
    return card;
  }
  return std::nullopt;
}

std::optional<Card> card_for(const Document& document, const LineToken& token) {
  if (document.language() == Language::Schedule) return directive_card(document, token);
  if (token.kind == LineToken::Kind::Name) {
    const std::optional<Span> definition = occurrences_of(document, token).definition;
    return definition ? std::optional(name_card(document, token.text, *definition)) : std::nullopt;
  }
  const std::vector<LineToken> tokens = document.tokens(token.where.line);
  if (const auto callee = std::ranges::find(tokens, LineToken::Kind::Function, &LineToken::kind);
      callee != tokens.end()) {
    const std::optional<FunctionSummary> function = document.function_named(callee->text);
    return function ? std::optional(function_card(*function)) : std::nullopt;
  }
  if (token.kind != LineToken::Kind::Op && token.kind != LineToken::Kind::Key) return std::nullopt;
  const std::optional<Op> op = op_named(op_among(tokens)->text);
  return op ? std::optional(op_card(*op)) : std::nullopt;
}

}  // namespace

Json hover(const Document& document, const Json& params) {
  const std::optional<LineToken> token = document.token_at(document.place_of(params.at("position")));
  const std::optional<Card> card = token ? card_for(document, *token) : std::nullopt;
  return card ? hover_result(document, *card, token->where) : Json();
}

std::string fact_summary(const LineFacts& line) {
  std::vector<std::string> parts = {line.type, line.interval, excerpt(line.runs)};
  std::erase(parts, "");
  return join(parts, " \u00b7 ");
}

// At the end of the line, a hint moves neither the code nor the column of comments.
Json inlay_hints(const Document& document, const Json& params) {
  const uint32_t first = document.place_of(params.at("range").at("start")).line;
  const uint32_t last = document.place_of(params.at("range").at("end")).line;
  Json hints = Json::array();
  for (const LineFacts& line : document.findings().facts) {
    if (line.line < first || line.line > last) continue;
    const std::string summary = fact_summary(line);
    if (summary.empty()) continue;
    hints.push_back({{"position", document.position_of(document.end_of_line(line.line))},
                     {"label", summary},
                     {"paddingLeft", true}});
  }
  return hints;
}

}  // namespace uir::lsp
