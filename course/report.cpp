#include "course/report.h"

#include <fmt/core.h>

#include <cmath>

#include "uir/text/json.h"
#include "uir/text/strings.h"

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

}  // namespace

std::string report_text(const Grade& grade, const Source& submission, bool colour) {
  const bool ran = grade.passed() || grade.outcome == Grade::Outcome::WrongResult;
  std::string text = fmt::format("{}: {}", printable(grade.exercise),
                                 grade.passed() ? "passed" : "failed: " + printable(grade.message));
  text += ran ? fmt::format(" ({} of {} cases right, seed {})\n", grade.cases_passed, grade.cases, grade.seed)
              : "\n";
  if (!grade.diagnostics.empty()) text += "\n" + render(grade.diagnostics, submission, colour);
  if (grade.counterexample) text += "\n" + counterexample_text(*grade.counterexample);
  if (!grade.hints.empty()) text += "\n";
  for (const std::string& hint : grade.hints) text += "Hint: " + printable(trim(hint), true) + "\n";
  return text;
}

std::string report_json(const Grade& grade) {
  constexpr std::array<const char*, 5> kOutcomes = {"passed", "rejected", "wrong-params", "stopped",
                                                    "wrong-result"};
  Json failure = nullptr;
  if (const std::optional<Counterexample>& example = grade.counterexample) {
    Json before = Json::object();
    for (size_t slot = 0; slot < example->before.size(); slot++)
      before[example->names[slot]] = example->before[slot].text();
    failure = {{"before", before},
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
                    {"hints", grade.hints}});
}

}  // namespace uir
