// What may be typed next. The tokens to the left of the word under way say what kind of word fits, and the
// lines above it say which names are in scope.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "lsp/features.h"
#include "passes/schedule/schedule.h"
#include "text/strings.h"
#include "verifier/flow/flow.h"
#include "verifier/types/typer.h"

namespace uir::lsp {
namespace {

using TokenKind = LineToken::Kind;

// The protocol's numbers, which choose an icon.
enum class Icon : uint8_t { Op = 3, Name = 6, Key = 10, Keyword = 14, Choice = 20 };

struct Offer {
  std::string label;
  Icon icon;
  std::string detail = {};
  std::string documentation = {};
};

using Offers = std::vector<Offer>;

Offers choice_offers(std::span<const std::string_view> words) {
  Offers offers;
  for (std::string_view word : words) offers.push_back({std::string(word), Icon::Choice});
  return offers;
}

Offers op_offers() {
  Offers offers = {{"call", Icon::Op, "call name operand... key=value...", "The results of a function."}};
  for (const OpInfo& op : all_ops()) {
    if (op.op_class != OpClass::Internal)
      offers.push_back({std::string(op.name), Icon::Op, usage_of(op.op), meaning_of(op.op)});
  }
  return offers;
}

// In a function, whose names have no types until it is called.
Offers local_offers(const Document& document, uint32_t header, uint32_t line) {
  Offers offers;
  while (line-- > header) {
    for (const LineToken& token : document.tokens(line)) {
      if (token.kind == TokenKind::Equals && line > header) break;
      if (token.kind == TokenKind::Name) offers.push_back({token.text, Icon::Name});
      if (token.kind == TokenKind::Key) offers.push_back({"%" + token.text, Icon::Name});
    }
  }
  return offers;
}

// The names above a line that no ended loop has taken with it, nearest first. `place` is the attribute that
// the name is for, if it is not an operand.
Offers name_offers(const Document& document, uint32_t line, std::optional<Attr> place) {
  if (const std::vector<uint32_t> scope = document.scope_of(line);
      !scope.empty() && trim(document.line(scope[0])).starts_with("func"))
    return local_offers(document, scope[0], line);
  Diagnostics ignored;
  Analysis above{document.parsed_above(line, ignored)};
  infer_types(above, ignored);
  const std::optional<OpenRanges> open = find_open_ranges(above, ignored);
  const auto has_ended = [&](Id range) { return above.placement.end_of[range] != Id::None; };
  IdMap<std::string> details(above.program.size());
  for (const LineFacts& facts : line_facts(above)) details[facts.id] = fact_summary(facts);

  Offers offers;
  std::set<std::string_view> seen;
  for (Id id : above.program.ids_backwards()) {
    const std::string& name = above[id].name;
    if (name.empty() || above[id].depth_of_name() > 0 || !seen.insert(name).second) continue;
    if (above[id].op == Op::Invalid && document.tokens(above.program.line(id)).at(0).kind != TokenKind::Name)
      continue;
    if (open && std::ranges::any_of((*open)[id], has_ended)) continue;
    const bool is_fill = place == Attr::Value && is_constant(above[id].op) && above.is_scalar(id);
    if (place && !is_fill && !above.is_sized(id)) continue;
    offers.push_back({fmt::format("%{}", name), Icon::Name, details[id]});
  }
  return offers;
}

// The attribute whose value comes next after these tokens, if one does.
const LineToken* key_awaiting_value(const std::vector<LineToken>& left) {
  int depth = 0;
  const LineToken* key = nullptr;
  for (const LineToken& token : left) {
    if (token.kind == TokenKind::Key) key = &token;
    depth += token.kind == TokenKind::Open ? 1 : token.kind == TokenKind::Close ? -1 : 0;
  }
  return depth > 0 || left.back().kind == TokenKind::Equals ? key : nullptr;
}

// `left` starts with the word `call`.
Offers call_offers(const Document& document, uint32_t line, std::span<const LineToken> left) {
  Offers offers = left.size() > 1 ? name_offers(document, line, std::nullopt) : Offers();
  for (const FunctionSummary& function : document.functions()) {
    if (left.size() == 1) offers.push_back({function.name, Icon::Op, function.header, function.comment});
    if (left.size() == 1 || function.name != left[1].text) continue;
    for (const LineToken& token : line_tokens("func " + function.header, line)) {
      if (token.kind == TokenKind::Key) offers.push_back({token.text + "=", Icon::Key, "optional"});
    }
  }
  return offers;
}

Offers program_offers(const Document& document, Span word) {
  const std::vector<LineToken> left = line_tokens(document.text_before(word), word.line);
  if (const LineToken* verb = op_among(left); verb && verb->text == "call")
    return call_offers(document, word.line, {verb, &left.back() + 1});
  if (!left.empty() && left[0].text == "return") return name_offers(document, word.line, std::nullopt);
  if (left.size() < 2 || left[1].kind != TokenKind::Equals) return {};
  if (left.size() == 2) return op_offers();
  const std::optional<Op> op = op_named(left[2].text);
  if (!op) return name_offers(document, word.line, std::nullopt);

  if (const LineToken* key = key_awaiting_value(left)) {
    const std::optional<Attr> attribute = attr_named(key->text);
    if (!attribute) return {};
    if (info(*attribute).form == AttrForm::Word) return choice_offers(info(*attribute).words);
    return name_offers(document, word.line, attribute == Attr::Like ? std::nullopt : attribute);
  }

  const bool keyed = std::ranges::count(left, TokenKind::Key, &LineToken::kind) > 0;
  const size_t operands = left.size() - 3;
  if (is_constant(*op) && (operands == 0 || std::ranges::count(left, TokenKind::Open, &LineToken::kind) >
                                                std::ranges::count(left, TokenKind::Close, &LineToken::kind)))
    return {};
  Offers offers;
  if (!keyed && operands < info(*op).max_operands) offers = name_offers(document, word.line, std::nullopt);
  if (operands < info(*op).min_operands) return offers;
  const std::vector<LineToken> whole = document.tokens(word.line);
  for (const AttrInfo& about : all_attrs()) {
    const Attr attribute = *attr_named(about.name);
    const bool given = std::ranges::any_of(whole, [&](const LineToken& token) {
      return token.kind == TokenKind::Key && token.text == about.name;
    });
    if (info(*op).allows(attribute) && !given)
      offers.push_back(
          {fmt::format("{}=", about.name), Icon::Key, info(*op).needs(attribute) ? "required" : "optional"});
  }
  return offers;
}

bool has_code_above(const Document& document, uint32_t line) {
  for (uint32_t number = 1; number < line; number++) {
    const std::string_view text = trim(document.line(number));
    if (!text.empty() && !text.starts_with('#')) return true;
  }
  return false;
}

Offers schedule_offers(const Document& document, Span word) {
  const std::vector<LineToken> left = line_tokens(document.text_before(word), word.line);
  if (!has_code_above(document, word.line)) {
    if (!left.empty()) return {};
    return {{std::string(trim(schedule_text({}))), Icon::Keyword, "the version line"}};
  }
  Offers offers;
  for (const DirectiveForm& directive : directive_forms()) {
    if (left.empty()) {
      offers.push_back(
          {std::string(directive.name), Icon::Op, fmt::format("{} {}", directive.name, directive.form)});
    } else if (left[0].text == directive.name && left.size() > 1) {
      for (const DirectiveForm::Option& option : directive.options) {
        if (left.back().kind == TokenKind::Equals && left[left.size() - 2].text == option.key)
          return choice_offers(option.words);
        if (left.back().kind != TokenKind::Equals &&
            std::ranges::count(left, option.key, &LineToken::text) == 0)
          offers.push_back({fmt::format("{}=", option.key), Icon::Key});
      }
    }
  }
  return offers;
}

// The part of a name or a word that stands just before the cursor.
Span word_before(const Document& document, Span cursor) {
  std::string_view text = document.text_before(cursor);
  uint32_t length = 0;
  for (; !text.empty() && (std::isalnum(static_cast<unsigned char>(text.back())) || text.back() == '_');
       length++)
    text.remove_suffix(1);
  if (text.ends_with('%')) length++;
  return {cursor.line, cursor.column - length, length};
}

}  // namespace

Json completion(const Document& document, const Json& params) {
  const Span cursor = document.place_of(params.at("position"));
  Json items = Json::array();
  if (document.text_before(cursor).find('#') != std::string_view::npos) return items;
  const Span word = word_before(document, cursor);
  const Json range = document.range_of(word);
  const Offers offers = document.language() == Language::Schedule ? schedule_offers(document, word)
                                                                  : program_offers(document, word);
  for (const Offer& offer : offers) {
    Json item = {{"label", offer.label},
                 {"kind", static_cast<int>(offer.icon)},
                 {"sortText", fmt::format("{:08}", items.size())},
                 {"textEdit", {{"range", range}, {"newText", offer.label}}}};
    if (!offer.detail.empty()) item["detail"] = offer.detail;
    if (!offer.documentation.empty()) item["documentation"] = offer.documentation;
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace uir::lsp
