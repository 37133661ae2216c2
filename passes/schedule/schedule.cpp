// A schedule's text is a version line, and then a directive a line: a verb and its words.
#include "passes/schedule/schedule.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "passes/schedule/words.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/limits.h"

namespace uir {
namespace {

constexpr std::string_view kHeader = "uir-schedule";
constexpr int64_t kLargestNumber = 1 << 30;

constexpr std::array<std::string_view, 4> kTails = {"peel", "guard", "shift", "mask"};
constexpr std::array<std::string_view, 3> kParts = {"update", "init", "result"};

struct Token {
  std::string_view text;
  Span where;
};

struct BadLine {};

std::vector<Token> tokens_of(std::string_view line, uint32_t number) {
  std::vector<Token> tokens;
  uint32_t column = 1;
  for (bool in_token = false; !line.empty() && line[0] != '#'; column++) {
    const char* start = line.data();
    const char32_t c = take_code_point(line);
    const bool blank = is_blank(c);
    if (!blank && !in_token) tokens.push_back({{start, start}, {number, column, 0}});
    in_token = !blank;
    if (blank) continue;
    tokens.back().text = {tokens.back().text.data(), line.data()};
    tokens.back().where.length++;
  }
  return tokens;
}

// A pasted character can look like a typed one, or like nothing, so the error names it.
bool check_characters(const std::vector<Token>& tokens, Diagnostics& diagnostics) {
  for (Token token : tokens) {
    for (; !token.text.empty(); token.where.column++) {
      const char32_t c = take_code_point(token.text);
      if (is_visible_ascii(c)) continue;
      diagnostics
          .report(Code::Syntax, {token.where.line, token.where.column, 1},
                  character_text(c) + " cannot stand here")
          .help("outside comments, a schedule is plain ASCII");
      return false;
    }
  }
  return true;
}

bool is_word(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}
bool is_new_name(std::string_view text) {
  return is_word(text) && !std::isdigit(static_cast<unsigned char>(text[0]));
}
bool is_value(std::string_view text) {
  return text.starts_with('%') && std::ranges::all_of(split(text.substr(1), '.'), is_word);
}
bool is_loop(std::string_view text) { return is_new_name(text) || is_value(text); }

bool is_keyword(std::string_view slot) { return slot == "in" || slot == "as"; }

std::string_view bare(std::string_view slot) {
  if (slot.starts_with('[')) slot = slot.substr(1, slot.size() - 2);
  return slot.substr(0, slot.find("..."));
}

class LineReader {
 public:
  LineReader(std::vector<Token> tokens, Diagnostics& diagnostics)
      : tokens_(std::move(tokens)), diagnostics_(diagnostics) {}

  Directive read() {
    std::vector<std::string_view> verbs;
    for (const Directive& blank : blank_directives()) verbs.push_back(blank.info().name);
    directive_ = blank_directives()[choose(tokens_[0], tokens_[0].text, verbs, "directive")];
    verb_ = &directive_.info();
    const Span last = tokens_.back().where;
    directive_.where = {last.line, tokens_[0].where.column,
                        last.column + last.length - tokens_[0].where.column};
    while (tokens_.back().text.find('=') != std::string_view::npos) {
      read_option(tokens_.back());
      tokens_.pop_back();
    }
    const std::vector<std::string_view> slots = split(verb_->form, ' ');
    const size_t words = tokens_.size() - 1;
    if (words < slots.size() - (slots.back().starts_with('[') ? 1 : 0))
      fail(directive_.where, fmt::format("{} needs more words", verb_->name));
    if (words > slots.size() && slots.back().find("...") == std::string_view::npos)
      fail(tokens_[slots.size() + 1].where, fmt::format("{} has too many words", verb_->name));
    for (size_t k = 0; k < words; k++) read_word(bare(slots[std::min(k, slots.size() - 1)]), tokens_[k + 1]);
    fill_in(directive_, names_, numbers_);
    if (tail_of(directive_) && *tail_of(directive_) && numbers_.empty())
      fail(directive_.where, "tail= needs a factor to split by");
    return std::move(directive_);
  }

 private:
  [[noreturn]] void fail(Span where, std::string message, const std::string& note = "") {
    Diagnostic& error = diagnostics_.report(Code::Syntax, where, std::move(message));
    if (!note.empty()) error.note(note);
    if (verb_) error.note(fmt::format("the form is: {} {}", verb_->name, verb_->form));
    throw BadLine();
  }

  size_t choose(const Token& token, std::string_view word, const std::vector<std::string_view>& choices,
                std::string_view what) {
    const auto found = std::ranges::find(choices, word);
    if (found != choices.end()) return found - choices.begin();
    const std::optional<std::string> guess = did_you_mean(word, choices);
    fail(token.where, fmt::format("there is no {} '{}'", what, excerpt(word)),
         guess ? "help: " + *guess : "the choices are " + prose_list({choices.begin(), choices.end()}));
  }

  void read_option(const Token& token) {
    const size_t equals = token.text.find('=');
    const std::string_view key = token.text.substr(0, equals);
    const std::string_view value = token.text.substr(equals + 1);
    if (key == "tail" && tail_of(directive_)) {
      *tail_of(directive_) = static_cast<Tail>(choose(token, value, {kTails.begin(), kTails.end()}, "tail"));
    } else if (key == "part" && directive_.is_about_loops()) {
      directive_.part = static_cast<Part>(choose(token, value, {kParts.begin(), kParts.end()}, "part"));
    } else {
      fail(token.where, fmt::format("{} has no option '{}'", verb_->name, excerpt(key)));
    }
  }

  void read_word(std::string_view slot, const Token& token) {
    const std::string_view text = token.text;
    const auto expect = [&](bool fine, std::string_view what) {
      if (!fine) fail(token.where, fmt::format("expected {}, but found '{}'", what, excerpt(text)));
    };
    if (slot == "N" || slot == "AXIS" || slot == "OFFSET") {
      int64_t number = -1;
      const bool whole =
          std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
      expect(whole && number >= (slot == "N" ? 1 : 0) && number <= kLargestNumber,
             slot == "N"      ? "a number from 1 to 2^30"
             : slot == "AXIS" ? "the number of an axis"
                              : "a number from 0 to 2^30");
      numbers_.push_back(number);
    } else if (is_keyword(slot)) {
      expect(text == slot, fmt::format("'{}'", slot));
    } else {
      if (slot == "LOOP") expect(is_loop(text), "a loop, such as %i, %sum.0, %sum.r2 or a name from a split");
      if (slot == "NEW") expect(is_new_name(text), "a new name for a loop, with no %");
      if (slot.starts_with('%')) expect(is_value(text), "a name such as %x");
      names_.emplace_back(text);
    }
  }

  std::vector<Token> tokens_;
  Diagnostics& diagnostics_;
  const verb::Info* verb_ = nullptr;
  Directive directive_ = blank_directives()[0];
  std::vector<std::string> names_;
  std::vector<int64_t> numbers_;
};

bool check_header(const std::vector<Token>& tokens, Diagnostics& diagnostics) {
  const std::string wanted = fmt::format("{} {}", kHeader, kScheduleVersion);
  if (tokens.size() != 2 || tokens[0].text != kHeader) {
    diagnostics
        .report(Code::Syntax, tokens.empty() ? Span{1, 1, 1} : tokens[0].where,
                "a schedule starts with its version")
        .help("make the first line: " + wanted);
    return false;
  }
  if (tokens[1].text == std::to_string(kScheduleVersion)) return true;
  diagnostics.report(Code::Syntax, tokens[1].where,
                     fmt::format("this schedule has version {}, and this uirc reads version {}",
                                 excerpt(tokens[1].text), kScheduleVersion));
  return false;
}

std::string directive_text(Directive directive) {
  std::vector<std::string> words = directive.names();
  for (const int64_t* number : directive.numbers()) words.push_back(std::to_string(*number));
  const std::vector<std::string_view> slots = split(directive.info().form, ' ');
  for (size_t k = 0; k < slots.size(); k++) {
    if (is_keyword(slots[k])) words.emplace(words.begin() + static_cast<int64_t>(k), slots[k]);
  }
  words.emplace(words.begin(), directive.info().name);
  if (const verb::MaybeTail* tail = tail_of(directive); tail && *tail)
    words.push_back(fmt::format("tail={}", kTails[static_cast<size_t>(**tail)]));
  if (directive.part) words.push_back(fmt::format("part={}", kParts[static_cast<size_t>(*directive.part)]));
  return join(words, " ");
}

}  // namespace

bool is_directive(std::string_view word) {
  return std::ranges::any_of(blank_directives(),
                             [&](const Directive& blank) { return blank.info().name == word; });
}

std::vector<DirectiveForm> directive_forms() {
  std::vector<DirectiveForm> forms;
  for (Directive directive : blank_directives()) {
    DirectiveForm& form = forms.emplace_back(DirectiveForm{directive.info().name, directive.info().form});
    if (tail_of(directive)) form.options.push_back({"tail", kTails});
    if (directive.is_about_loops()) form.options.push_back({"part", kParts});
  }
  return forms;
}

Schedule parse_schedule(const std::string& text, Diagnostics& diagnostics) {
  if (text.size() > kMaxSourceBytes) {
    diagnostics.report(Code::Limit, {1, 1, 1},
                       fmt::format("the schedule is too long: the limit is {} MiB", kMaxSourceBytes >> 20));
    return {};
  }
  Schedule schedule;
  bool started = false;
  uint32_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    std::vector<Token> tokens = tokens_of(line, ++number);
    if (tokens.empty()) continue;
    if (!std::exchange(started, true)) {
      if (!check_characters(tokens, diagnostics) || !check_header(tokens, diagnostics)) return {};
    } else if (schedule.directives.size() + diagnostics.error_count() >= kMostDirectives) {
      diagnostics.report(
          Code::Limit, tokens[0].where,
          fmt::format("the schedule is too long: the limit is {} directives", kMostDirectives));
      return {};
    } else if (check_characters(tokens, diagnostics)) {
      try {
        schedule.directives.push_back(LineReader(std::move(tokens), diagnostics).read());
      } catch (const BadLine&) {  // it has been reported, and the next line stands by itself
        continue;
      }
    }
  }
  if (!started) check_header({}, diagnostics);
  return schedule;
}

std::string schedule_text(const Schedule& schedule) {
  std::string text = fmt::format("{} {}\n", kHeader, kScheduleVersion);
  for (const std::string& comment : schedule.comments) text += "# " + printable(comment) + "\n";
  for (const Directive& directive : schedule.directives) text += directive_text(directive) + "\n";
  return text;
}

}  // namespace uir
