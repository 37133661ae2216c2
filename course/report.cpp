#include "course/report.h"

#include <fmt/core.h>

#include <cmath>

#include "uir/text/json.h"
#include "uir/text/strings.h"
#include "uir/text/unicode.h"

namespace uir {
namespace {

constexpr int64_t kShownRows = 12;

std::string element_value(const Tensor& tensor, int64_t position) {
  return value_text(tensor.dtype(), tensor.get(position));
}

// What the wrong element itself gives away.
std::string observation(const Counterexample& example) {
  const DType dtype = example.got.dtype();
  const Word got = example.got.get(example.position);
  const double wanted = to_double(dtype, example.wanted.get(example.position));
  const std::string& name = example.names[example.slot];
  if (!first_difference(example.wanted, example.before[example.slot]) && !example.is_output[example.slot])
    return name + " is an input, and must be left as it was";
  if (example.is_output[example.slot] && got == example.before[example.slot].get(example.position))
    return "that is the junk that it held before the run";
  if (is_float(dtype) && to_double(dtype, got) == wanted)
    return "the two zeros differ in sign, and results are compared by their bits";
  if (is_float(dtype) && std::fabs(to_double(dtype, got) - wanted) < 1e-4 * std::fabs(wanted))
    return "they differ only by rounding, which depends on the order of the operations";
  return "";
}

std::string counterexample_text(const Counterexample& example) {
  std::string text = "The simplest failing input:\n";
  for (const auto& [name, value] : example.sizes) text += fmt::format("  {} = {}\n", name, value);
  for (size_t slot = 0; slot < example.before.size(); slot++) {
    text += fmt::format("  {} = {}{}\n", example.names[slot], excerpt(example.before[slot].text(), 600),
                        example.is_output[slot] ? "  (junk, to be overwritten)" : "");
  }
  const auto element = [&](int64_t position) {
    return element_text(example.names[example.slot], position, example.got.shape());
  };
  std::vector<std::vector<std::string>> rows = {{"", "wanted", "got"}};
  const int64_t first =
      std::clamp<int64_t>(example.position - 2, 0, std::max<int64_t>(example.got.size() - kShownRows, 0));
  for (int64_t k = first; k < std::min(first + kShownRows, example.got.size()); k++) {
    const std::string wanted = element_value(example.wanted, k);
    const std::string got = element_value(example.got, k);
    rows.push_back({element(k), wanted, got, wanted == got ? "" : "<- differs"});
  }
  const std::string seen = observation(example);
  return text + fmt::format("\n{}\nThe first difference is {}: wanted {}, got {}{}{}.\n",
                            table_text(rows, "lrr", "  "), element(example.position),
                            element_value(example.wanted, example.position),
                            element_value(example.got, example.position), seen.empty() ? "" : "; ", seen);
}

std::string headline(const Grade& grade) {
  using enum Grade::Outcome;
  const std::string text =
      printable(grade.exercise) + (grade.passed() ? ": passed" : ": failed: " + printable(grade.message));
  if (grade.is_answer_sheet) return text + "\n";
  if (grade.outcome == Rejected || grade.outcome == WrongParams) return text + "\n";
  if (grade.outcome == Stopped) return fmt::format("{} (seed {})\n", text, grade.seed);
  return fmt::format("{} ({} of {} cases right, seed {})\n", text, grade.cases_passed, grade.cases,
                     grade.seed);
}

std::string groups_text(const Grade& grade) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(grade.groups.size() + 1);
  for (const GroupResult& group : grade.groups) {
    rows.push_back({printable(group.name) + (group.hidden ? " (hidden)" : ""),
                    fmt::format("{:g}/{:g}", group.points, group.max_points), printable(group.message)});
  }
  rows.push_back({"total", fmt::format("{:g}/{:g}", grade.points(), grade.max_points())});
  return table_text(rows, "lrl", "  ");
}

std::string budget_text(const Grade& grade) {
  std::vector<std::vector<std::string>> rows = {{"budget", "used", "allowed"}};
  for (const Spending& spending : grade.budget) {
    rows.push_back({spending.what, std::to_string(spending.used), std::to_string(spending.allowed),
                    spending.used > spending.allowed ? "<- over" : ""});
  }
  return table_text(rows, "lrr", "  ");
}

// Indented, so that nothing which a submission prints can pass for a line of the report.
std::string quoted_output(const std::string& printed) {
  std::string text = "It printed:\n";
  const std::string harmless = printable(trim(printed), true);
  const std::vector<std::string_view> lines = split(harmless, '\n');
  for (size_t k = 0; k < std::min<size_t>(lines.size(), kShownRows); k++)
    text += "  | " + excerpt(lines[k], 200) + "\n";
  return lines.size() > kShownRows ? text + "  ...\n" : text;
}

}  // namespace

std::string report_text(const Grade& grade, const Source& submission, bool colour) {
  std::string text = headline(grade);
  if (grade.groups.size() > 1 || grade.is_answer_sheet) text += "\n" + groups_text(grade);
  if (!grade.budget.empty()) text += "\n" + budget_text(grade);
  if (!grade.details.empty()) text += "\n" + printable(trim(grade.details), true) + "\n";
  if (!grade.diagnostics.empty())
    text += "\n" + render(grade.diagnostics, {submission.name, decode_text(submission.text)}, colour);
  if (grade.counterexample) text += "\n" + counterexample_text(*grade.counterexample);
  if (!grade.printed.empty()) text += "\n" + quoted_output(grade.printed);
  if (!grade.notes.empty() || !grade.hints.empty()) text += "\n";
  for (const std::string& note : grade.notes) text += "Note: " + printable(trim(note), true) + "\n";
  for (const std::string& hint : grade.hints) text += "Hint: " + printable(trim(hint), true) + "\n";
  if (!grade.layers.empty()) text += "\nConfined by: " + join(grade.layers, ", ") + "\n";
  return text;
}

std::string report_json(const Grade& grade) {
  constexpr std::array<const char*, 7> kOutcomes = {"passed",       "rejected",   "wrong-params", "stopped",
                                                    "wrong-result", "broke-rule", "over-budget"};
  Json groups = Json::array();
  for (const GroupResult& group : grade.groups) {
    groups.push_back({{"name", group.name},
                      {"passed", group.passed},
                      {"points", group.points},
                      {"max_points", group.max_points},
                      {"hidden", group.hidden},
                      {"message", group.message}});
  }
  Json budget = Json::array();
  for (const Spending& spending : grade.budget)
    budget.push_back({{"count", spending.what}, {"used", spending.used}, {"allowed", spending.allowed}});
  Json failure = nullptr;
  if (const std::optional<Counterexample>& example = grade.counterexample) {
    Json before = Json::object();
    for (size_t slot = 0; slot < example->before.size(); slot++)
      before[example->names[slot]] = example->before[slot].text();
    failure = {{"sizes", example->sizes},
               {"before", before},
               {"param", example->names[example->slot]},
               {"wanted", example->wanted.text()},
               {"got", example->got.text()},
               {"first_difference", coordinates_of(example->position, example->got.shape())}};
  }
  return json_text({{"exercise", grade.exercise},
                    {"passed", grade.passed()},
                    {"score", grade.score()},
                    {"outcome", kOutcomes[static_cast<size_t>(grade.outcome)]},
                    {"message", grade.message},
                    {"seed", grade.seed},
                    {"cases", grade.cases},
                    {"cases_passed", grade.cases_passed},
                    {"diagnostics", json_of(grade.diagnostics)},
                    {"counterexample", failure},
                    {"hints", grade.hints},
                    {"groups", groups},
                    {"budget", budget},
                    {"details", grade.details},
                    {"notes", grade.notes},
                    {"printed", grade.printed},
                    {"layers", grade.layers}});
}

}  // namespace uir
