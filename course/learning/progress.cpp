#include "course/learning/progress.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "formats/json_reader.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr size_t kLargestProgress = 16 << 20;
constexpr size_t kDeepestProgress = 100;

// The file itself is replaced at each change, so it is its folder that is locked.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }

 private:
  int descriptor_;
};

template <class Progress, class Visit>
void for_each_entry(Progress& progress, Visit visit) {
  visit("lessons_read", progress.lessons_read);
  visit("questions_answered", progress.questions_answered);
  visit("exercises_passed", progress.exercises_passed);
  visit("hints_seen", progress.hints_seen);
  visit("files_given", progress.files_given);
}

// Also gives the whole document, whose other keys are to be kept.
LearnerProgress load_progress(const std::filesystem::path& file, Json& json) {
  json = {{"version", kProgressVersion}};
  if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return {};
  try {
    std::optional<Json> stored = read_json(read_file(file, kLargestProgress), kDeepestProgress);
    if (!stored)
      throw input_error("{} is nested too deeply: the limit is {} levels", file.string(), kDeepestProgress);
    json = std::move(*stored);
    if (const int64_t version = whole_numbers(json.at("version")); version != kProgressVersion) {
      throw input_error("{} has version {}, and this uirc reads version {}; use the newer uirc that wrote it",
                        file.string(), version, kProgressVersion);
    }
    LearnerProgress progress;
    for_each_entry(progress, [&](const char* key, auto& entry) {
      if (json.contains(key)) whole_numbers(json[key]).get_to(entry);
    });
    return progress;
  } catch (const Json::exception& error) {
    throw input_error(
        "{} is damaged ({}); mend it, or move it away to start the record afresh, which keeps your work",
        file.string(), excerpt(error.what(), 300));
  }
}

}  // namespace

LearnerProgress read_progress(const std::filesystem::path& file) {
  Json json;
  return load_progress(file, json);
}

void update_progress(const std::filesystem::path& file, const std::function<void(LearnerProgress&)>& change) {
  const FolderLock lock(file.parent_path());
  Json json;
  LearnerProgress progress = load_progress(file, json);
  const Json before = json;
  change(progress);
  for_each_entry(progress, [&](const char* key, const auto& entry) { json[key] = entry; });
  if (json != before) write_file(file, json_text(json));
}

}  // namespace uir
