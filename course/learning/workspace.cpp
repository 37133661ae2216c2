#include "course/learning/workspace.h"

#include <algorithm>

#include "course/folder.h"
#include "course/versions.h"
#include "system/io.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgressFile = "progress.json";
constexpr size_t kLargestGiven = 16 << 20;

// Whether an editor can show all of it. A byte of Latin-1, say, is shown and saved as U+FFFD.
bool is_unicode(std::string_view text) {
  while (!text.empty()) {
    const bool is_real = text.starts_with("\xef\xbf\xbd");
    if (take_code_point(text) == kReplacement && !is_real) return false;
  }
  return true;
}

bool is_workspace(const fs::path& folder) {
  return is_there(folder / kProgressFile) && (is_there(folder / "lessons") || is_there(folder / "exercises"));
}

}  // namespace

WorkText read_work(const fs::path& file) {
  const std::string bytes = is_there(file) ? read_file(file, kLargestGiven) : "";
  if (bytes.size() > kLargestGiven) throw input_error("{} is too large to edit", file.string());
  return {decode_text(bytes), lasting_digest(bytes)};
}

Workspace::Workspace(const fs::path& folder) : folder_(fs::absolute(folder).lexically_normal()) {
  make_folder(folder_);
  record([](LearnerProgress& /*unchanged*/) {});
}

fs::path Workspace::usual_folder() {
  for (fs::path folder = fs::current_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_workspace(folder)) return folder;
  }
  return "uir-course";
}

LearnerProgress Workspace::progress() const { return read_progress(folder_ / kProgressFile); }

void Workspace::record(const std::function<void(LearnerProgress&)>& change) const {
  update_progress(folder_ / kProgressFile, change);
}

fs::path Workspace::folder_of(const Lesson& lesson) const { return folder_ / "lessons" / lesson.id; }

fs::path Workspace::work_on(const Exercise& exercise) const {
  if (exercise.language == "command")
    return folder_ / "projects" / exercise.project / ("main" + exercise.extension());
  return folder_ / "exercises" / exercise.id / (exercise.id + exercise.extension());
}

std::vector<std::string> Workspace::provide(const std::map<fs::path, std::string>& files) const {
  std::vector<std::string> news;
  record([&](LearnerProgress& progress) {
    for (const auto& [path, text] : files) {
      std::string& given = progress.files_given[path.lexically_relative(folder_)];
      const std::string latest = lasting_digest(text);
      const std::string own = is_there(path) ? lasting_digest(read_file(path, kLargestGiven)) : "";
      make_folder(path.parent_path());
      if (own.empty() || (own == given && own != latest)) {
        write_file(path, text);
      } else if (own != latest && given != latest && !given.empty()) {
        const fs::path beside = write_beside(path, "new", text);
        news.push_back(
            fmt::format("The course has a newer {}. Yours is as you left it, and the new one is {}.",
                        path.filename().string(), beside.string()));
      }
      given = latest;
    }
  });
  return news;
}

std::vector<std::string> Workspace::set_up(const Lesson& lesson) const {
  std::map<fs::path, std::string> files;
  for (const LessonPart& part : lesson.parts) {
    if (!part.file.empty()) files[folder_of(lesson) / part.file] = part.text;
  }
  make_folder(folder_of(lesson));
  return provide(files);
}

std::vector<std::string> Workspace::set_up(const Exercise& exercise) const {
  const fs::path folder = folder_ / "exercises" / exercise.id;
  std::map<fs::path, std::string> files = {{work_on(exercise), exercise.starter.text},
                                           {folder / "statement.md", exercise.statement}};
  if (const fs::path program = exercise.folder / "program.uir"; is_there(program))
    files[folder / "program.uir"] = read_source(program).text;
  if (exercise.cpp_starter) files[folder / "starter.cpp"] = exercise.cpp_starter->text;
  for (const Source& used : exercise.uses) files[folder / used.name] = used.text;
  return provide(files);
}

std::optional<fs::path> Workspace::reset(const Exercise& exercise) const {
  const fs::path work = work_on(exercise);
  std::optional<fs::path> kept;
  // Under the progress file's lock, so that two resets cannot pick one name.
  record([&](LearnerProgress& /*unchanged*/) {
    if (!is_there(work) || read_file(work, kLargestGiven) == exercise.starter.text) return;
    std::error_code error;
    fs::rename(work, kept.emplace(name_beside(work, "old")), error);
    if (error)
      throw input_error("cannot put {} aside, so it stays as it is: {}", work.string(), error.message());
  });
  set_up(exercise);
  return kept;
}

std::optional<std::string> Workspace::next_hint(const Exercise& exercise) const {
  std::optional<std::string> hint;
  record([&](LearnerProgress& progress) {
    if (size_t& seen = progress.hints_seen[exercise.id]; seen < exercise.hints.size())
      hint = exercise.hints[seen++];
  });
  return hint;
}

Grade Workspace::mark(Exercise exercise, Source work) const {
  if (exercise.language == "command") {
    exercise.host.is_disposable = true;  // the program is the learner's own
    const fs::path entry = work_on(exercise);
    Files files = is_there(entry.parent_path()) ? read_folder(entry.parent_path()) : Files();
    files[entry.filename()] = work.text;
    work = folder_source(work.name, files);
  }
  Grade result = grade(exercise, work, 0);
  if (!result.is_known_mistake) result.hints.clear();  // those come one at a time, when asked for
  result.layers.clear();                               // the sandbox is an instructor's concern
  if (result.passed())
    record([&](LearnerProgress& progress) { progress.exercises_passed.insert(exercise.id); });
  return result;
}

WorkText Workspace::save(const fs::path& file, const std::string& text, const std::string& revision) const {
  WorkText now;
  // Under the progress file's lock, so that of two saves from one revision only the first is made.
  record([&](LearnerProgress& /*unchanged*/) {
    FileWriter writer;
    writer.make_folder(file.parent_path());
    writer.add(file, text);  // the slow part comes before the comparison, since an editor takes no lock
    now = read_work(file);
    if (now.revision != revision) return;
    if (!is_unicode(now.text)) write_beside(file, "old", read_file(file, kLargestGiven));
    writer.commit();
    now = {text, lasting_digest(text)};
  });
  return now;
}

fs::path Workspace::keep(const fs::path& file, const std::string& text) const {
  fs::path kept;
  record([&](LearnerProgress& /*unchanged*/) { kept = write_beside(file, "old", text); });
  return kept;
}

std::vector<std::string> Workspace::take_in(const fs::path& other) const {
  LearnerProgress theirs = read_progress(other / kProgressFile);
  Files files = read_folder(other);
  files.erase(kProgressFile);
  std::vector<std::string> news;
  record([&](LearnerProgress& ours) {
    const auto is_untouched = [](const LearnerProgress& progress, const std::string& path,
                                 const std::string& text) {
      return progress.files_given.contains(path) && progress.files_given.at(path) == lasting_digest(text);
    };
    Files taken;
    Files replaced;
    for (const auto& [path, text] : files) {
      const bool is_new = !is_there(folder_ / path);
      const std::string own = is_new ? "" : read_file(folder_ / path, kLargestGiven);
      if (!is_new && (own == text || is_untouched(theirs, path, text))) continue;
      (is_new || is_untouched(ours, path, own) ? taken : replaced)[path] = text;
      if (theirs.files_given.contains(path)) ours.files_given[path] = theirs.files_given[path];
    }
    write_folder(folder_, taken);  // first, since they may have the names of kept versions
    for (const auto& [path, text] : replaced) {
      const fs::path kept = write_beside(folder_ / path, "old", read_file(folder_ / path, kLargestGiven));
      news.push_back(
          fmt::format("Both had changed {}. The one that was here is kept as {}, among its earlier versions.",
                      path, kept.filename().string()));
    }
    write_folder(folder_, replaced);
    ours.lessons_read.merge(theirs.lessons_read);
    ours.exercises_passed.merge(theirs.exercises_passed);
    for (auto& [lesson, questions] : theirs.questions_answered)
      ours.questions_answered[lesson].merge(questions);
    for (const auto& [id, seen] : theirs.hints_seen)
      ours.hints_seen[id] = std::max(ours.hints_seen[id], seen);
  });
  return news;
}

bool is_finished(const Lesson& lesson, const LearnerProgress& progress) {
  const auto answered = progress.questions_answered.find(lesson.id);
  return progress.lessons_read.contains(lesson.id) &&
         (answered == progress.questions_answered.end() ? 0 : answered->second.size()) >=
             lesson.questions.size() &&
         std::ranges::all_of(lesson.exercises,
                             [&](const std::string& id) { return progress.exercises_passed.contains(id); });
}

}  // namespace uir
