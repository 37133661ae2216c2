#include "site/routes.h"

#include "course/folder.h"
#include "course/learning/workspace.h"
#include "course/versions.h"
#include "formats/base64.h"
#include "lab/routes/request.h"
#include "lab/site.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::serve {

Json answers_route(const Json& request) {
  const Workspace workspace(site().workspace);
  Json files = Json::object();
  std::set<std::string> untouched;  // the stages of a project share a file, and each has a starter
  for (const Lesson& lesson :
       request.contains("lesson") ? std::vector{requested_lesson(request)} : course_lessons()) {
    for (const std::string& id : lesson.exercises) {
      const Exercise exercise = requested_exercise({{"exercise", id}});
      const std::filesystem::path work = workspace.work_on(exercise);
      if (!is_there(work)) continue;
      const std::string name = (exercise.project.empty() ? id : exercise.project) + exercise.extension();
      const std::string text = read_work(work).text;
      files[name] = text;
      if (text == exercise.starter.text) untouched.insert(name);
    }
  }
  for (const std::string& name : untouched) files.erase(name);
  return {{"files", files}};
}

Json import_route(const Json& request) {
  const std::filesystem::path other = "/imported";
  Files files;
  for (const auto& [path, base64] : request.at("files").items()) {
    if (!stays_inside(path))
      throw input_error("the zip's file '{}' lies outside its workspace", excerpt(path));
    files[path] = from_base64(base64.get<std::string>());
  }
  std::filesystem::remove_all(other);
  write_folder(other, files);
  return {{"news", Workspace(site().workspace).take_in(other)}};
}

}  // namespace uir::serve
