#include "course/class/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "course/versions.h"
#include "formats/json_reader.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string journal_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Null for a line that is damaged, or was cut short by a kill.
Json journal_entry(std::string_view line) {
  constexpr size_t kDeepestEntry = 100;
  try {
    return read_json(line, kDeepestEntry).value_or(Json());
  } catch (const Json::exception&) {
    return {};
  }
}

int open_journal(const std::filesystem::path& path) {
  const int number = open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (number < 0) throw input_error("cannot write {}: {}", path.string(), std::strerror(errno));
  return number;
}

}  // namespace

std::string mark_line(const std::string& key, const Grade& grade, const std::string& report) {
  Json line = {{"key", key}, {"score", grade.score()}, {"report", report}};
  if (grade.is_right()) line["counts"] = Json::object();
  for (const Spending& spending : grade.is_right() ? grade.budget : std::vector<Spending>())
    line["counts"][spending.what] = spending.used;
  return journal_line(line);
}

Journal::Journal(std::filesystem::path path) : path_(std::move(path)), file_(open_journal(path_), "open") {
  // Closing any other descriptor of the file would release the lock, so it is read through this one.
  if (lockf(file_.number(), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN))
    throw input_error("another run is using {}", path_.string());
  std::string text;
  std::array<char, 1 << 16> chunk;
  for (ssize_t count = 0; (count = read(file_.number(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0) throw input_error("cannot read {}: {}", path_.string(), std::strerror(errno));
    text.append(chunk.data(), count);
  }
  const std::string header = journal_line({{"uirc_journal", kJournalVersion}}) + "\n";
  if (header.starts_with(text)) {
    append(header.substr(text.size()));
    return;
  }
  if (!text.starts_with(header)) {
    throw input_error("{} is not a journal of version {}, which this uirc reads; choose another folder",
                      path_.string(), kJournalVersion);
  }
  for (const std::string_view line : split(text, '\n')) read_line(line);
  if (!text.ends_with('\n')) append("\n");
}

void Journal::record_seed(uint64_t seed) {
  if (seed_ != seed) record(journal_line({{"seed", seed}}));
}

bool Journal::has_gradebook(std::string_view text) const {
  return gradebooks_.contains(lasting_digest(text));
}

void Journal::record_gradebook(std::string_view text) {
  if (!has_gradebook(text)) record(journal_line({{"gradebook", lasting_digest(text)}}));
}

const Mark* Journal::find(const std::string& key) const {
  const auto found = marks_.find(key);
  return found == marks_.end() ? nullptr : &found->second;
}

void Journal::record(const std::string& line) {
  append(line + "\n");
  read_line(line);
}

void Journal::read_line(std::string_view line) {
  Json json = journal_entry(line);
  if (!json.is_object()) return;
  if (json["seed"].is_number_unsigned()) seed_ = json["seed"].get<uint64_t>();
  if (json["gradebook"].is_string()) gradebooks_.insert(json["gradebook"].get<std::string>());
  if (!json["key"].is_string() || !json["score"].is_number() || !json["report"].is_string()) return;
  const auto score = json["score"].get<double>();
  if (score < 0 || score > 1) return;  // it is damaged, so the work is marked again
  Mark mark{
      .score = score, .report = json["report"].get<std::string>(), .is_right = json["counts"].is_object()};
  for (const auto& [what, used] : json["counts"].items()) {
    if (used.is_number_unsigned()) mark.counts.emplace_back(what, used.get<uint64_t>());
  }
  marks_[json["key"].get<std::string>()] = std::move(mark);
}

void Journal::append(const std::string& text) {
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(file_.number(), rest.data(), rest.size());
    if (written < 0 && errno != EINTR)
      throw input_error("cannot write {}: {}", path_.string(), std::strerror(errno));
    if (written > 0) rest.remove_prefix(written);
  }
}

}  // namespace uir
