// The routes for a learner's own files, and for the exercises that they answer.
#include <algorithm>
#include <regex>

#include "course/learning/workspace.h"
#include "course/report.h"
#include "course/versions.h"
#include "lab/html.h"
#include "lab/routes/request.h"
#include "lab/routes/routes.h"
#include "lab/site.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::serve {
namespace {

struct WorkFile {
  std::filesystem::path path;
  std::vector<std::string> news = {};
};

std::string folder_field(const Json& request, const std::string& name) {
  std::string id = text_field(request, name);
  if (id.size() > 40 || !std::regex_match(id, std::regex("[a-z0-9][a-z0-9-]*")))
    throw input_error("'{}' cannot name a {}: use up to 40 of a-z, 0-9 and -", excerpt(id), name);
  return id;
}

// What the user has typed for one of the schedule view's programs.
std::filesystem::path comparison_file(const Json& request) {
  const std::string id = folder_field(request, "comparison");
  const std::string file = text_field(request, "file");
  if (file != "program.uir" && file != "a.sched" && file != "b.sched" && file != "sizes.json")
    throw input_error("a comparison has no file '{}'", excerpt(file));
  return std::filesystem::path("schedules") / id / file;
}

WorkFile main_file(const Json& request, const Workspace& workspace) {
  if (request.contains("comparison")) return {workspace.folder() / comparison_file(request)};
  if (request.contains("link"))
    return {workspace.folder() / "links" / folder_field(request, "link") / "program.uir"};
  if (!text_field(request, "exercise", "").empty()) {
    const Exercise exercise = requested_exercise(request);
    return {workspace.work_on(exercise), workspace.set_up(exercise)};
  }
  if (text_field(request, "lesson", "").empty()) return {workspace.folder() / "playground.uir"};
  const Lesson lesson = requested_lesson(request);
  if (request.contains("question"))
    return {workspace.folder_of(lesson) /
            fmt::format("question-{}.reply.json", requested_question(request, lesson) + 1)};
  const std::string file = text_field(request, "file");
  if (file.empty() || std::ranges::count(lesson.parts, file, &LessonPart::file) == 0)
    throw input_error("the lesson {} has no file '{}'", lesson.id, excerpt(file));
  return {workspace.folder_of(lesson) / file, workspace.set_up(lesson)};
}

// The names have two dots, which no file of a lesson has.
WorkFile requested_file(const Json& request, const Workspace& workspace) {
  const std::string beside = text_field(request, "beside", "");
  if (!beside.empty() && beside != "inputs" && beside != "schedule")
    throw input_error("'beside' must be inputs or schedule, not '{}'", excerpt(beside));
  WorkFile file = main_file(request, workspace);
  if (!beside.empty()) file.path.replace_extension(beside == "inputs" ? "inputs.json" : "mine.sched");
  return file;
}

// The newest first.
Json old_versions(const std::filesystem::path& file) {
  constexpr size_t kMostListed = 10;
  constexpr size_t kLargestListed = 1 << 20;
  std::vector<std::filesystem::path> paths = versions_beside(file, "old");
  Json versions = Json::array();
  for (; !paths.empty() && versions.size() < kMostListed; paths.pop_back()) {
    std::error_code unreadable;
    if (std::filesystem::file_size(paths.back(), unreadable) <= kLargestListed)
      versions.push_back(
          {{"name", paths.back().filename().string()}, {"text", read_work(paths.back()).text}});
  }
  return versions;
}

Json hints_json(const Exercise& exercise, LearnerProgress progress) {
  const size_t seen = std::min(progress.hints_seen[exercise.id], exercise.hints.size());
  Json hints = Json::array();
  for (size_t k = 0; k < seen; k++) hints.push_back(inline_html_of(exercise.hints[k]));
  return {{"hints", hints}, {"hints_left", exercise.hints.size() - seen}};
}

}  // namespace

Json load_route(const Json& request) {
  const WorkFile file = requested_file(request, Workspace(site().workspace));
  const WorkText work = read_work(file.path);
  Json answer = {{"text", work.text},
                 {"revision", work.revision},
                 {"path", file.path.string()},
                 {"exists", std::filesystem::exists(file.path)},
                 {"news", file.news}};
  if (request.value("with_old", false)) answer["old"] = old_versions(file.path);
  return answer;
}

Json save_route(const Json& request) {
  const std::string text = text_field(request, "text");
  const std::string revision = text_field(request, "revision");
  const Workspace workspace(site().workspace);
  const WorkText now = workspace.save(requested_file(request, workspace).path, text, revision);
  if (now.text == text) return {{"saved", true}, {"revision", now.revision}};
  return {{"saved", false}, {"revision", now.revision}, {"text", now.text}};
}

Json keep_route(const Json& request) {
  const std::string text = text_field(request, "text");
  const Workspace workspace(site().workspace);
  return {{"kept", workspace.keep(requested_file(request, workspace).path, text).string()}};
}

Json reset_route(const Json& request) {
  const std::optional<std::filesystem::path> kept =
      Workspace(site().workspace).reset(requested_exercise(request));
  Json answer = load_route(request);
  answer["kept"] = kept ? Json(kept->string()) : Json();
  return answer;
}

Json exercise_route(const Json& request) {
  const Exercise exercise = requested_exercise(request);
  const LearnerProgress progress = Workspace(site().workspace).progress();
  Json answer = {{"id", exercise.id},
                 {"title", exercise.title},
                 {"language", exercise.language},
                 {"statement", html_of(exercise.statement)},
                 {"starter", exercise.starter.text},
                 {"program", exercise.language == "schedule" ? Json(exercise.reference.text) : Json()},
                 {"passed", progress.exercises_passed.contains(exercise.id)}};
  answer.update(hints_json(exercise, progress));
  answer.update(load_route(request));
  return answer;
}

Json hint_route(const Json& request) {
  const Exercise exercise = requested_exercise(request);
  const Workspace workspace(site().workspace);
  workspace.next_hint(exercise);
  return hints_json(exercise, workspace.progress());
}

Json grade_route(const Json& request) {
  const Exercise exercise = requested_exercise(request);
  const Source work{exercise.id + exercise.extension(), text_field(request, "source")};
  const Grade result = Workspace(site().workspace).mark(exercise, work);
  Json answer = Json::parse(report_json(result));
  answer["report"] = report_text(result, work, false);
  return answer;
}

}  // namespace uir::serve
