#include "lab/publish.h"

#include <utf8.h>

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
constexpr int kWeekOfPages = 1000;  // which lab/pages/home.js knows too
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

// For the service worker: a digest of each of the site's files, and one of them all.
std::string file_list(const Files& files) {
  Json digests = Json::object();
  for (const auto& [path, contents] : files)
    digests[path == "index.html" ? "" : path] = static_cast<uint32_t>(seed_from(contents));
  return fmt::format("const FILES = {};\nconst DIGEST = '{}';\n", compact(digests),
                     lasting_digest(compact(digests)));
}

std::string preview_of(const Lesson& lesson) { return "previews/lessons/" + lesson.id + ".json"; }

// As they are named in the site.
std::set<std::string> pictures_of(const Lesson& lesson) {
  static const std::regex picture_name(R"([\w./-]{1,200}\.(svg|png|jpe?g))", std::regex::icase);
  std::set<std::string> paths;
  for (const LessonPart& part : lesson.parts) {
    if (part.kind != LessonPart::Kind::Prose) continue;
    for (const std::string& name : pictures_in(part.text)) {
      if (!stays_inside(name) || !std::regex_match(name, picture_name))
        throw input_error(
            "{}: the picture '{}' must be an .svg, .png or .jpg file in or below the lesson's folder, "
            "with only letters, digits, - and _ in its name",
            lesson.file.string(), excerpt(name, 200));
      paths.insert(("lessons" / fs::path(name)).lexically_normal());
    }
  }
  return paths;
}

// What would not reach readers as its author thinks.
void check_lesson_text(const Source& lesson) {
  bool is_code = false;
  size_t number = 0;
  for (const std::string_view line : split(lesson.text, '\n')) {
    number++;
    is_code ^= line.starts_with("```");
    if (!utf8::is_valid(line.begin(), line.end()))
      throw input_error("{}:{}: this is not UTF-8; save the file as that", lesson.name, number);
    if (!is_code && line.find("<!--") != std::string_view::npos)
      throw input_error("{}:{}: readers would see this comment, since HTML is shown as text", lesson.name,
                        number);
  }
}

// What ./dev site has put there. A host may keep other files to itself.
Files program_files(const fs::path& site) {
  static const std::regex own(
      R"(index\.html|logo\.svg|uirc\.wasm|[a-z_]+\.(js|css)|codemirror/.*\.(js|css))");
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(site)) {
    const std::string path = entry.path().lexically_relative(site);
    if (path != kFileList && std::regex_match(path, own)) files[path] = published_file(entry.path());
  }
  return files;
}

}  // namespace

PublishedCourse::PublishedCourse(fs::path folder) : folder_(std::move(folder)), course_(scratch_ / "course") {
  if (!is_there(folder_ / "uirc.wasm"))
    throw input_error("{} is not a site: it has no uirc.wasm. In uirc's source, ./dev site FOLDER builds one",
                      folder_.string());
  clear();
  if (exists()) write_folder(course_, packed_course(folder_ / kCourseFile));
  for (const Lesson& lesson : lessons()) {
    old_files_.merge(pictures_of(lesson));
    old_files_.insert(preview_of(lesson));
  }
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
  require_outside(file);
  const Source source = read_source(file);
  check_lesson_text(source);
  const Lesson lesson = read_lesson(file);
  for (const std::string& path : pictures_of(lesson))
    pictures_[path] = published_file(file.parent_path() / fs::path(path).lexically_relative("lessons"));
  remove_lesson(lesson.id);
  write_file(course_ / "lessons" / file.filename(), source.text);
}

void PublishedCourse::require_outside(const fs::path& source) const {
  if (stays_inside(fs::relative(source, folder_)))
    throw input_error("{} lies in the site, where anyone could fetch it; move it out", source.string());
}

// It comes last, unless it has been there before.
void PublishedCourse::add_page(const std::string& id, const std::string& title, const std::string& text,
                               const std::vector<std::string>& exercises) {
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

// No two lessons may share a number. The pages take those that follow.
void PublishedCourse::number_pages() {
  std::vector<Lesson> all = lessons();
  std::stable_partition(all.begin(), all.end(),
                        [](const Lesson& lesson) { return lesson.week != kWeekOfPages; });
  for (size_t k = 0; k < all.size(); k++) {
    const int before = k == 0 ? 0 : all[k - 1].number;
    if (all[k].week == kWeekOfPages) {
      all[k].number = before + 1;
      fs::rename(all[k].file, course_ / "lessons" / fmt::format("{}-{}.md", all[k].number, all[k].id));
    } else if (k > 0 && all[k].number == before) {
      throw input_error("{} and {} have one number", all[k - 1].file.filename().string(),
                        all[k].file.filename().string());
    }
  }
}

std::vector<std::string> PublishedCourse::add_handouts(const Homework& homework) {
  if (homework.has_own_variants())
    throw input_error(
        "{} gives each student exercises of their own, and a site is the same for all; use uirc handout",
        homework.path);
  const std::string id =
      std::regex_replace(fs::path(homework.path).stem().string(), std::regex(R"([^\w-])"), "-");
  if (!homework.path.empty()) require_outside(homework.path);
  const std::vector<Lesson> all = lessons();
  std::vector<std::string> ids;
  std::vector<std::string> notes;
  for (const Exercise& exercise : homework.exercises) {
    require_outside(exercise.folder);
    const Files files = exercise.shows_points() && !needs_compiler(exercise) ? handout_of(exercise)
                                                                             : unchecked_handout(exercise);
    const fs::path folder = course_ / "exercises" / exercise.id;
    const Files old = is_id(exercise.id) && is_there(folder) ? read_folder(folder) : Files();
    if (old.contains("solution" + exercise.extension()))
      notes.push_back(
          fmt::format("{} is one of uirc's own exercises, whose solution students can find", exercise.id));
    for (const Lesson& page : all) {
      const bool is_other_homework =
          !id.empty() && page.week == kWeekOfPages && page.id != id && page.id != kLoosePage;
      if (is_other_homework && std::ranges::count(page.exercises, exercise.id) > 0 && old != files)
        throw input_error(
            "the homework '{}' has another exercise with the id {}, and a site has one of each id; "
            "copy the exercise or its family under a new name",
            page.id, exercise.id);
    }
    add_exercise(exercise.id, files);
    ids.push_back(exercise.id);
  }
  if (id.empty()) return notes;
  add_page(
      id, homework.title,
      rules_text(homework) + "\n\nYour answers are marked on more cases than the ones that are tried here.",
      ids);
  return notes;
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
    files[preview_of(lesson)] = compact(answer);
  }
  return files;
}

size_t PublishedCourse::write() {
  list_loose_handouts();
  number_pages();
  Files written = previews();
  Json ungraded = Json::array();
  for (const Exercise& exercise : read_exercises(course_ / "exercises")) {
    if (exercise.is_handout && !exercise.shows_points()) ungraded.push_back(exercise.id);
  }
  written[kCourseFile] =
      compact({{"version", kCourseVersion}, {"ungraded", ungraded}, {"files", read_folder(course_)}});
  for (const Lesson& lesson : course_lessons()) {
    for (const std::string& path : pictures_of(lesson))
      written[path] = pictures_.contains(path) ? pictures_[path] : published_file(folder_ / path);
  }
  Files all = program_files(folder_);
  all.insert(written.begin(), written.end());
  written[kFileList] = file_list(all);
  write_folder(folder_, written);
  for (const std::string& path : old_files_) {
    if (!written.contains(path)) fs::remove(folder_ / path);
  }
  return course_lessons().size();
}

}  // namespace uir::serve
