// What a learner has done so far, as it is kept in progress.json.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace uir {

inline constexpr int kProgressVersion = 1;

struct LearnerProgress {
  std::set<std::string> lessons_read;
  std::map<std::string, std::set<size_t>> questions_answered;  // by lesson
  std::set<std::string> exercises_passed;
  std::map<std::string, size_t> hints_seen;  // by exercise

  // A digest of each file as the course last wrote it, by its path in the workspace. A file that still has
  // its digest holds none of the learner's work.
  std::map<std::string, std::string> files_given;
};

// Empty if there is no such file. Throws for one that is damaged or of a later version, which is left as it
// is.
LearnerProgress read_progress(const std::filesystem::path& file);

// Reads, changes and replaces the file under a lock, so that a terminal and a browser can share it.
void update_progress(const std::filesystem::path& file, const std::function<void(LearnerProgress&)>& change);

}  // namespace uir
