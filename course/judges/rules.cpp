#include "course/judges/rules.h"

#include "oracle/counts.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

uint64_t amount_spent(const Reference& reference, const Allowance& allowance, const Analysis& analysis,
                      const Counts& counts) {
  if (allowance.count == "scratch_bytes") return static_cast<uint64_t>(analysis.scratch_bytes());
  Count count = counts.total;
  if (!allowance.param.empty()) {
    const size_t slot = slot_named(reference.exercise, reference.sized[0].analysis, allowance.param);
    const auto found = std::ranges::find(counts.by_buffer, analysis.params[slot], &Count::id);
    count = found == counts.by_buffer.end() ? Count{} : *found;
  }
  return allowance.count == "loads"    ? count.loads
         : allowance.count == "stores" ? count.stores
                                       : count.arithmetic;
}

// A gate or a loop's bound may depend on the data, so each count is the largest of a few cases.
std::vector<Spending> spending_of(const Reference& reference, const Analysis& analysis, Count& total) {
  const std::vector<Allowance>& budget = reference.exercise.budget;
  std::vector<Spending> spending;
  for (const Allowance& allowance : budget) {
    const std::string what = allowance.count == "scratch_bytes" ? "scratch bytes" : allowance.count;
    spending.push_back({allowance.param.empty() ? what : what + " of " + allowance.param, 0, allowance.most});
  }
  for (const TestCase& test : reference.budget_cases) {
    Case slots = test.before;
    const Counts counts =
        counts_of(analysis, interpret(analysis, slots, {.max_steps = reference.sized[0].max_steps}));
    total = counts.total;
    for (size_t k = 0; k < budget.size(); k++)
      spending[k].used = std::max(spending[k].used, amount_spent(reference, budget[k], analysis, counts));
  }
  return spending;
}

// A rule's word, as it follows "must" or "must not". A schedule has no kind=, and its loops of one iteration
// are gone by the time that it is judged.
std::string demand_of(const Exercise& exercise, const std::string& word) {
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
    words.emplace(name_of(statement.op), line);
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

void apply_budget(const Reference& reference, const Analysis& analysis, Verdict& verdict) {
  Grade& grade = verdict.grade;
  if (reference.exercise.budget.empty() || !grade.passed()) return;
  Count total;
  try {
    grade.budget = spending_of(reference, analysis, total);
  } catch (const OutOfSteps& error) {
    return disqualify(verdict, {Grade::Outcome::Stopped, error.what(), {"steps"}});
  }
  std::vector<std::string> excesses;
  Behaviour behaviour{
      .manner = "budget",
      .particulars = {fmt::format("{} loads", total.loads), fmt::format("{} stores", total.stores),
                      fmt::format("{} operations", total.arithmetic),
                      fmt::format("{} bytes", analysis.scratch_bytes())}};
  for (const Spending& spending : grade.budget) {
    if (spending.used <= spending.allowed) continue;
    excesses.push_back(spending.what);
    behaviour.manner += ", " + spending.what;
    behaviour.amounts.push_back(static_cast<double>(spending.used));
  }
  const Failure failure{Grade::Outcome::OverBudget,
                        "the program is over its budget for " + prose_list(excesses), behaviour};
  if (reference.exercise.budget_points == 0) {
    if (!excesses.empty()) disqualify(verdict, failure);
    return;
  }
  GroupResult& share = grade.groups.back();
  share.passed = excesses.empty();
  share.points = share.passed ? share.max_points : 0;
  share.message = share.passed ? "met" : "over for " + prose_list(excesses);
  if (share.passed) return;
  grade.outcome = failure.outcome;
  grade.message = failure.message;
  verdict.behaviour = failure.behaviour;
}

}  // namespace uir
