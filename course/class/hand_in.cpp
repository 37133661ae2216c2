#include "course/class/hand_in.h"

#include <cmath>

#include "course/class/enrolment.h"
#include "formats/json_reader.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr size_t kMostMetadataBytes = size_t{64} << 20;
constexpr size_t kDeepestMetadata = 100;
constexpr double kMostEarlierPoints = 1e9;  // far past any homework's

Instant time_at(const Json& json, const char* key) {
  return instant_in(json.at(key).get<std::string>(), 0).value();
}

HandIn hand_in_from(const Json& metadata) {
  HandIn hand_in{{.name = "", .handed_in = time_at(metadata, "created_at")}};
  Student& student = hand_in.student;
  for (const Json& user : metadata.at("users")) {
    student.aliases.insert(student.aliases.end(),
                           {user.at("email").get<std::string>(), user.at("name").get<std::string>()});
    // An extension that was given in Gradescope shows as a date of the student's own.
    if (user.contains("assignment") &&
        time_at(user["assignment"], "due_date") > time_at(metadata.at("assignment"), "due_date"))
      student.deadline = std::max(student.deadline, std::optional(time_at(user["assignment"], "due_date")));
  }
  student.id = student.aliases.at(0);
  std::map<Instant, double> earlier;
  for (const Json& attempt : metadata.value("previous_submissions", Json::array())) {
    const Json& score = attempt.at("score");
    if (score.is_null() || attempt.value("autograder_error", Json()) == true ||
        time_at(attempt, "submission_time") > student.handed_in)
      continue;
    const double points = score.is_string() ? std::stod(score.get<std::string>()) : score.get<double>();
    if (!(std::fabs(points) <= kMostEarlierPoints)) throw input_error("{} is not a score", score.dump());
    earlier[time_at(attempt, "submission_time")] = points;
  }
  for (const auto& [time, score] : earlier) hand_in.earlier.push_back(score);
  return hand_in;
}

}  // namespace

Grade homework_grade(const Homework& homework, const std::vector<Grade>& grades,
                     const std::vector<std::string>& reports) {
  Grade whole{.exercise = homework.title, .details = join(reports, "\n")};
  for (size_t k = 0; k < grades.size(); k++) {
    const Grade& grade = grades[k];
    const Exercise& exercise = homework.exercises[k];
    double all = exercise.groups.empty() ? grade.max_points() : exercise.budget_points;
    for (const CaseGroup& group : exercise.groups) all += group.points;
    const double scale = homework.points * homework.share_of(k) / all;
    for (GroupResult group : grade.groups) {
      group.name = exercise.id + ": " + group.name;
      group.points *= scale;
      group.max_points *= scale;
      whole.groups.push_back(std::move(group));
    }
    whole.seed = grade.seed;
    whole.cases += grade.cases;
    whole.cases_passed += grade.cases_passed;
    if (whole.passed()) whole.outcome = grade.outcome;
  }
  if (!whole.passed())
    whole.message = fmt::format("{} of {} passed", std::ranges::count_if(grades, &Grade::passed),
                                counted(std::ssize(grades), "exercise"));
  return whole;
}

HandIn read_hand_in(const std::string& path) {
  const std::string text = read_file(path, kMostMetadataBytes);
  try {
    return hand_in_from(read_json(text, kDeepestMetadata).value());
  } catch (const std::exception& error) {
    throw input_error("{} is not Gradescope's submission_metadata.json: {}", path,
                      excerpt(error.what(), 200));
  }
}

std::pair<double, std::string> counted_points(const Homework& homework, const HandIn& hand_in,
                                              double points) {
  Roster one{.students = {hand_in.student}};
  grant_extensions(one, homework);
  const Student& student = one.students[0];
  const int64_t seconds = homework.seconds_late(student.handed_in.value(), student.deadline);
  const double kept = homework.late ? homework.late->share_kept(seconds) : 1;
  std::string why = lateness_text(homework, seconds);
  if (!why.empty()) why = "This attempt is " + why + ". ";
  points *= kept;
  // The earlier scores have had their own penalties.
  if (const std::vector<double>& earlier = hand_in.earlier; !earlier.empty()) {
    if (homework.counting == Counting::Best) points = std::max(points, std::ranges::max(earlier));
    if (homework.counting == Counting::First) points = earlier.front();
    if (homework.counting == Counting::Last && kept == 0) points = earlier.back();
  }
  return {std::round(points * 100) / 100, why + rules_text(homework)};
}

}  // namespace uir
