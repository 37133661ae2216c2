#include "course/judges/rules.h"

#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

// A rule's word, as it follows "must" or "must not". A schedule has no kind=, and its loops of one iteration
// are gone by the time that it is judged.
std::string demand_of(const Exercise& exercise, const std::string& word) {
  if (const size_t space = word.find(' '); space != std::string::npos) {
    const std::string name = word.substr(space + 1);
    if (word.starts_with("tail ")) return fmt::format("split {} into parts of unequal size", name);
    return fmt::format("use {} on {}{}", word.substr(0, space), name,
                       name.find('.') == std::string::npos ? "" : " or a loop made from it");
  }
  if (word.starts_with("call=")) return "call " + word.substr(word.find('=') + 1);
  if (!word.starts_with("kind=")) return "use " + word;
  const std::vector<std::string_view> parts = split(std::string_view(word).substr(word.find('=') + 1), ':');
  if (parts.size() > 1) return fmt::format("have a {} loop of {} iterations", parts[0], parts[1]);
  return exercise.language == "schedule" ? fmt::format("have a {} loop of two or more iterations", parts[0])
                                         : "use " + word;
}

}  // namespace

Vocabulary vocabulary_of(const Analysis& analysis) {
  Vocabulary words;
  for (const Id id : analysis.program.ids()) {
    const Statement& statement = analysis[id];
    if (!analysis.placement.needed[id] && statement.op != Op::Size) continue;
    const uint32_t line = statement.where.line;
    words.emplace(name_of(statement.written_op()), line);
    if (statement.op == Op::Leaves) words.emplace(name_of(Op::Active), line);
    for (Span at = statement.where; const Expansion* step = analysis.program.expansion_at(at);
         at = step->call) {
      words.emplace("call", step->call.line);
      words.emplace("call=" + step->function, step->call.line);
    }
    if (info(statement.op).needs(Attr::DType))
      words.emplace(fmt::format("dtype={}", name_of(analysis.dtype(id))), line);
    if (statement.op == Op::Range) {
      const std::string kind = fmt::format("kind={}", name_of(statement.kind()));
      words.emplace(kind, line);
      words.emplace(fmt::format("{}:{}", kind, static_cast<int64_t>(analysis.interval(id).hi) + 1), line);
    }
    for (const Attribute& attribute : statement.attributes) {
      const AttrInfo& about = info(attribute.key);
      if (attribute.word < about.words.size())
        words.emplace(fmt::format("{}={}", about.name, about.words[attribute.word]), line);
    }
  }
  return words;
}

bool is_program_word(const std::string& word) {
  if (const size_t colon = word.find(':'); colon != std::string::npos) {
    return word.starts_with("kind=") && word.find_first_of("123456789", colon) == colon + 1 &&
           word.find_first_not_of("0123456789", colon + 1) == std::string::npos &&
           is_program_word(word.substr(0, colon));
  }
  if (word == "call" || (word.starts_with("call=") && word != "call=")) return true;
  const size_t equals = word.find('=');
  if (equals == std::string::npos) return !word.empty() && op_named(word);
  const std::optional<Attr> key = attr_named(word.substr(0, equals));
  return key && std::ranges::count(info(*key).words, word.substr(equals + 1)) > 0;
}

void check_rule_words(const Exercise& exercise, const std::function<bool(const std::string&)>& is_known) {
  for (const auto* words : {&exercise.required, &exercise.forbidden}) {
    for (const std::string& word : *words) {
      if (!is_known(word))
        throw input_error("the manifest of {} has a rule about '{}', which no {} submission can use",
                          exercise.id, excerpt(word), exercise.extension());
    }
  }
}

void apply_rules(const Exercise& exercise, const Vocabulary& used, Verdict& verdict) {
  std::vector<std::string> breaches;
  Behaviour behaviour{"rules"};
  for (const std::string& word : exercise.forbidden) {
    const auto use = used.find(word);
    if (use == used.end()) continue;
    breaches.push_back(fmt::format("must not {}{}", demand_of(exercise, word),
                                   use->second > 0 ? fmt::format(" (line {})", use->second) : ""));
    behaviour.manner += " +" + word;
  }
  for (const std::string& word : exercise.required) {
    if (used.contains(word)) continue;
    breaches.push_back("must " + demand_of(exercise, word));
    behaviour.manner += " -" + word;
  }
  if (breaches.empty()) return;
  for (const auto& [word, line] : used) behaviour.particulars.push_back(word);
  disqualify(verdict, {Grade::Outcome::BrokeRule, "the answer " + prose_list(breaches), behaviour});
}

}  // namespace uir
