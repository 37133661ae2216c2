// Gradescope's and PrairieLearn's results.json.
#include "course/formats/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "course/report.h"
#include "uir/text/json.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

constexpr size_t kPrairieLearnBytes = size_t{1} << 20;
constexpr size_t kTestTextBytes = 1000;

std::string no_grade_text(const NoGrade& none) {
  return bounded_text(
      none.is_fault
          ? fmt::format("The grader failed, so this is not a mark: {}. Please tell your instructor.",
                        none.reason)
          : fmt::format("{}: {}", none.exercise, none.reason));
}

// The report as a student sees it at once, which must not tell how the hidden groups went.
std::string report_before_publishing(Grade grade, const Source& submission) {
  if (std::erase_if(grade.groups, [](const GroupResult& group) { return group.hidden; }) == 0)
    return report_text(grade, submission, false);
  const std::string later = "The hidden tests are shown once the marks are published.\n";
  if (std::ranges::all_of(grade.groups, &GroupResult::passed) && !grade.groups.empty())
    return fmt::format("{}: the visible tests pass.\n{}", grade.exercise, later);
  const bool ran = grade.outcome != Grade::Outcome::Rejected &&
                   grade.outcome != Grade::Outcome::WrongParams && grade.outcome != Grade::Outcome::BrokeRule;
  if (ran && grade.groups.empty())
    return fmt::format("{}: all the tests are hidden.\n{}", grade.exercise, later);
  // The first line counts the hidden cases too.
  const std::string report = report_text(grade, submission, false);
  return fmt::format("{}: failed: {}{}\n{}", grade.exercise, grade.message, report.substr(report.find('\n')),
                     later);
}

}  // namespace

std::string bounded_text(std::string_view text, size_t most) {
  std::string shown = printable(text.substr(0, most + 1), true);
  if (shown.size() <= most) return shown;
  while (most > 0 && (shown[most] & 0xc0) == 0x80) most--;  // to the start of a character
  shown.resize(most);
  return shown + "\n[cut short]\n";
}

std::string gradescope_results(const Grade& grade, const Source& submission) {
  Json tests = Json::array();
  for (const GroupResult& group : grade.groups) {
    tests.push_back({{"name", excerpt(group.name, 200)},
                     {"name_format", "text"},
                     {"score", group.points},
                     {"max_score", group.max_points},
                     {"status", group.passed ? "passed" : "failed"},
                     {"output", bounded_text(group.message, kTestTextBytes)},
                     {"output_format", "text"},
                     {"visibility", group.hidden ? "after_published" : "visible"}});
  }
  return json_text({{"score", grade.points()},
                    {"output", bounded_text(report_before_publishing(grade, submission))},
                    {"output_format", "text"},
                    {"visibility", "visible"},
                    {"stdout_visibility", "hidden"},
                    {"extra_data", {{"exercise", grade.exercise}, {"seed", std::to_string(grade.seed)}}},
                    {"tests", tests}});
}

// A fault has no score at all, so that it cannot pass for the student's zero.
std::string gradescope_results(const NoGrade& none) {
  Json results = {{"output", no_grade_text(none)}, {"output_format", "text"}, {"visibility", "visible"}};
  if (!none.is_fault) results["score"] = 0;
  return json_text(results);
}

std::string prairielearn_results(const Grade& grade, const Source& submission) {
  Json results = {{"gradable", true},
                  {"score", grade.score()},
                  {"message", bounded_text(grade.passed() ? "passed" : grade.message, kTestTextBytes)},
                  {"output", bounded_text(report_text(grade, submission, false))},
                  {"tests", Json::array()}};
  for (const GroupResult& group : grade.groups) {
    results["tests"].push_back({{"name", excerpt(group.name, 200)},
                                {"points", group.points},
                                {"max_points", group.max_points},
                                {"message", group.passed ? "passed" : "failed"},
                                {"output", bounded_text(group.message, kTestTextBytes)}});
  }
  if (json_text(results).size() > kPrairieLearnBytes)
    results.erase("tests");  // the score stands without them
  return json_text(results);
}

std::string prairielearn_results(const NoGrade& none) {
  return json_text({{"gradable", false}, {"format_errors", Json::array({no_grade_text(none)})}});
}

}  // namespace uir
