// A learner's folder: their answers, the lessons' programs to try out, and their progress. Nothing here ever
// overwrites or deletes a file that the learner has changed.
#pragma once

#include <optional>

#include "course/grader.h"
#include "course/learning/lesson.h"
#include "course/learning/progress.h"

namespace uir {

// A file as an editor holds it. A missing file is an empty one.
struct WorkText {
  std::string text;
  std::string revision;  // changes whenever the file's contents do
};

WorkText read_work(const std::filesystem::path& file);

class Workspace {
 public:
  // Makes the folder if need be.
  explicit Workspace(const std::filesystem::path& folder);

  // The workspace that the current folder is in, or else uir-course in the current folder.
  static std::filesystem::path usual_folder();

  const std::filesystem::path& folder() const { return folder_; }
  LearnerProgress progress() const;
  void record(const std::function<void(LearnerProgress&)>& change) const;

  std::filesystem::path folder_of(const Lesson& lesson) const;
  std::filesystem::path work_on(const Exercise& exercise) const;

  // Write the files that are missing, and bring up to date those that the learner has not touched. A newer
  // version of one that they have changed goes beside it. Give a line for each of those.
  std::vector<std::string> set_up(const Lesson& lesson) const;
  std::vector<std::string> set_up(const Exercise& exercise) const;

  // Puts the starter back. Gives the place where the learner's version has gone, if they had one.
  std::optional<std::filesystem::path> reset(const Exercise& exercise) const;

  // The next of the exercise's hints, which from then on counts as seen. Nothing after the last.
  std::optional<std::string> next_hint(const Exercise& exercise) const;

  // Grades as a learner should see it, and records a pass.
  Grade mark(Exercise exercise, Source work) const;

  // Replaces the file only if it still has that revision. Gives what the file holds afterwards.
  WorkText save(const std::filesystem::path& file, const std::string& text,
                const std::string& revision) const;

  // Writes another version of the file beside it, unless that version is there already. Gives its place.
  std::filesystem::path keep(const std::filesystem::path& file, const std::string& text) const;

  // Adds another workspace's work and progress to this one's. Where both have changed a file, this one's
  // gives way. Gives a line for each of those.
  std::vector<std::string> take_in(const std::filesystem::path& other) const;

 private:
  std::vector<std::string> provide(const std::map<std::filesystem::path, std::string>& files) const;

  std::filesystem::path folder_;
};

// Whether it is read, its questions answered and its exercises passed.
bool is_finished(const Lesson& lesson, const LearnerProgress& progress);

}  // namespace uir
