#include "lab/publish.h"

#include <algorithm>
#include <regex>
#include <set>

#include "course/handout.h"
#include "course/manifest.h"
#include "course/versions.h"
#include "formats/json_reader.h"
#include "lab/html.h"
#include "lab/routes/request.h"
#include "lab/routes/routes.h"
#include "lab/site.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::serve {
namespace {

namespace fs = std::filesystem;

constexpr int kCourseVersion = 1;
constexpr const char* kCourseFile = "course.json";
constexpr const char* kFileList = "files.js";
constexpr const char* kLoosePage = "more-exercises";
constexpr size_t kLargestPublished = 16 << 20;

std::string compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

bool needs_compiler(const Exercise& exercise) {
  return exercise.language == "c" || exercise.language == "command";
}

std::string published_file(const fs::path& path) {
  std::string bytes = read_file(path, kLargestPublished);
  if (bytes.size() > kLargestPublished)
    throw input_error("{} is larger than {}", path.string(), bytes_text(kLargestPublished));
  return bytes;
}

Files packed_course(const fs::path& file) {
  try {
    const Json json = read_json(published_file(file), 2).value_or(Json());
    if (const int version = json.at("version"); version != kCourseVersion)
      throw input_error("{} has version {}, and this uirc reads {}", file.string(), version, kCourseVersion);
    Files files = json.at("files");
    std::erase_if(files, [](const auto& entry) { return !stays_inside(entry.first); });
    return files;
  } catch (const Json::exception& error) {
    throw input_error("{} is damaged ({}); build the site again", file.string(), excerpt(error.what(), 200));
  }
}

// For the service worker: the site's files, and a digest that changes with any of them.
std::string file_list(Files files) {
  files.erase(kFileList);
  Json paths = Json::array();
  for (const auto& [path, contents] : files) paths.push_back(path == "index.html" ? "" : path);
  return fmt::format("const FILES = {};\nconst DIGEST = '{}';\n", compact(paths),
                     lasting_digest(folder_source("", files).text));
}

}  // namespace

PublishedCourse::PublishedCourse(fs::path folder) : folder_(std::move(folder)), course_(scratch_ / "course") {
  if (!is_there(folder_ / "uirc.wasm"))
    throw input_error("{} is not a site: it has no uirc.wasm. In uirc's source, ./dev site FOLDER builds one",
                      folder_.string());
  clear();
  if (exists()) write_folder(course_, packed_course(folder_ / kCourseFile));
}

bool PublishedCourse::exists() const { return is_there(folder_ / kCourseFile); }

void PublishedCourse::clear() {
  fs::remove_all(course_);
  for (const char* part : {"lessons", "exercises"}) make_folder(course_ / part);
}

std::vector<Lesson> PublishedCourse::lessons() const { return read_lessons(course_ / "lessons"); }

void PublishedCourse::remove_lesson(const std::string& id) {
  for (const Lesson& lesson : lessons()) {
    if (lesson.id == id) fs::remove(lesson.file);
  }
}

void PublishedCourse::add_exercise(const std::string& id, const Files& files) {
  if (!is_id(id)) throw input_error("the id '{}' cannot be a folder's name", excerpt(id));
  fs::remove_all(course_ / "exercises" / id);
  write_folder(course_ / "exercises" / id, files);
}

void PublishedCourse::add_whole(const fs::path& data) {
  for (const Exercise& exercise : read_exercises(data / "exercises"))
    add_exercise(exercise.id,
                 needs_compiler(exercise) ? unchecked_handout(exercise) : read_folder(exercise.folder));
  for (const Lesson& lesson : read_lessons(data / "lessons")) add_lesson(lesson.file);
}

void PublishedCourse::add_lesson(const fs::path& file) {
  if (!std::regex_match(file.filename().string(), std::regex(R"(\d{1,4}-[A-Za-z0-9][\w-]{0,60}\.md)")))
    throw input_error("{}: a lesson is named by its number and its id, as in 51-my-lesson.md", file.string());
  static const std::regex picture_name(R"([\w./-]{1,200}\.(svg|png|jpe?g))", std::regex::icase);
  const Lesson lesson = read_lesson(file);
  for (const LessonPart& part : lesson.parts) {
    for (const std::string& name :
         part.kind == LessonPart::Kind::Prose ? pictures_in(part.text) : std::vector<std::string>()) {
      if (!stays_inside(name) || !std::regex_match(name, picture_name))
        throw input_error(
            "{}: the picture '{}' must be an .svg, .png or .jpg file in or below the lesson's folder, "
            "with only letters, digits, - and _ in its name",
            file.string(), excerpt(name, 200));
      pictures_[("lessons" / fs::path(name)).lexically_normal()] = published_file(file.parent_path() / name);
    }
  }
  remove_lesson(lesson.id);
  write_file(course_ / "lessons" / file.filename(), read_source(file).text);
}

// It comes after all lessons, unless it has been there before.
void PublishedCourse::add_page(const std::string& id, const std::string& title, const std::string& text,
                               const std::vector<std::string>& exercises) {
  constexpr int kWeekOfPages = 1000;
  const std::vector<Lesson> all = lessons();
  const auto old = std::ranges::find(all, id, &Lesson::id);
  if (old != all.end() && old->week != kWeekOfPages)
    throw input_error("the site has a lesson '{}', so give the file of homework another name", id);
  const int number = old != all.end() ? old->number : all.empty() ? 1 : all.back().number + 1;
  toml::array ids;
  for (const std::string& exercise : exercises) ids.push_back(exercise);
  const toml::table header{
      {"title", title}, {"week", kWeekOfPages}, {"subject", "Homework"}, {"exercises", ids}};
  remove_lesson(id);
  write_file(course_ / "lessons" / fmt::format("{}-{}.md", number, id),
             fmt::format("+++\n{}\n+++\n{}\n", toml_text(header), text));
}

void PublishedCourse::add_handouts(const Homework& homework) {
  if (homework.has_own_variants())
    throw input_error(
        "{} gives each student exercises of their own, and a site is the same for all; use uirc handout",
        homework.path);
  std::vector<std::string> ids;
  for (const Exercise& exercise : homework.exercises) {
    add_exercise(exercise.id, exercise.shows_points() && !needs_compiler(exercise)
                                  ? handout_of(exercise)
                                  : unchecked_handout(exercise));
    ids.push_back(exercise.id);
  }
  if (homework.path.empty()) return;
  const std::string id =
      std::regex_replace(fs::path(homework.path).stem().string(), std::regex(R"([^\w-])"), "-");
  add_page(
      id, homework.title,
      rules_text(homework) + "\n\nYour answers are marked on more cases than the ones that are tried here.",
      ids);
}

// Only a lesson shows an exercise.
void PublishedCourse::list_loose_handouts() {
  std::map<std::string, bool> is_handout;
  for (const Exercise& exercise : read_exercises(course_ / "exercises"))
    is_handout[exercise.id] = exercise.is_handout;
  std::set<std::string> shown;
  for (const Lesson& lesson : lessons()) {
    for (const std::string& id : lesson.id == kLoosePage ? std::vector<std::string>() : lesson.exercises) {
      if (!is_handout.contains(id))
        throw input_error(
            "{} has the exercise '{}', which the site lacks; name that too, by its id or its folder",
            lesson.file.filename().string(), excerpt(id));
      shown.insert(id);
    }
  }
  std::vector<std::string> loose;
  for (const auto& [id, is_one] : is_handout) {
    if (is_one && !shown.contains(id)) loose.push_back(id);
  }
  loose.empty() ? remove_lesson(kLoosePage) : add_page(kLoosePage, "More exercises", "", loose);
}

// What the routes say to a newcomer.
Files PublishedCourse::previews() const {
  site() = {.pages = "", .codemirror = "", .course = course_, .workspace = scratch_ / "workspace"};
  Json course = course_route({});
  course.erase("workspace");
  Files files = {{"previews/course.json", compact(course)}};
  for (const Lesson& lesson : course_lessons()) {
    Json answer = lesson_route({{"lesson", lesson.id}});
    answer.erase("folder");
    files["previews/lessons/" + lesson.id + ".json"] = compact(answer);
  }
  return files;
}

size_t PublishedCourse::write() {
  list_loose_handouts();
  Files written = previews();
  written.merge(pictures_);
  written[kCourseFile] = compact({{"version", kCourseVersion}, {"files", read_folder(course_)}});

  Files all = read_folder(folder_);
  std::vector<std::string> outdated;
  for (const auto& [path, contents] : all) {
    if (path.starts_with("previews/") && !written.contains(path)) outdated.push_back(path);
  }
  for (const std::string& path : outdated) all.erase(path);
  for (const auto& [path, contents] : written) all[path] = contents;
  written[kFileList] = file_list(std::move(all));
  write_folder(folder_, written);
  for (const std::string& path : outdated) fs::remove(folder_ / path);
  return course_lessons().size();
}

}  // namespace uir::serve
