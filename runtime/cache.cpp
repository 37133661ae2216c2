#include "runtime/cache.h"

#include <cstring>
#include <map>

#include "runtime/files/io.h"
#include "uir/error.h"

namespace uir {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMostBytes = uintmax_t{256} << 20;

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("UIRC_CACHE", ""), {"XDG_CACHE_HOME", "uirc"}, {"HOME", ".cache/uirc"}}) {
    if (const char* value = std::getenv(variable); value && *value) return fs::path(value) / below;
  }
  return {};
}

fs::path entry_for(const std::string& key) { return cache_folder() / (digest(key) + ".kernel"); }

// Removes the entries that were used longest ago.
void prune() {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> by_age;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder())) {
    if (entry.path().extension() == ".kernel") by_age.emplace(entry.last_write_time(), entry);
  }
  uintmax_t bytes = 0;
  for (const auto& [time, entry] : by_age) {
    if (bytes += entry.file_size(); bytes > kMostBytes) fs::remove(entry);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const char* base = std::getenv("TMPDIR");
  std::string pattern = fs::path(base && *base ? base : "/tmp") / "uirc-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw fault("cannot make a temporary folder {}: {}", pattern, std::strerror(errno));
  path_ = fs::absolute(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::optional<std::string> cached(const std::string& key) {
  if (cache_folder().empty()) return std::nullopt;
  try {
    const std::string entry = read_file(entry_for(key), kMostBytes);
    const size_t start = key.size() + digest("").size();
    if (entry.size() < start || !entry.starts_with(key + digest(std::string_view(entry).substr(start))))
      return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(entry_for(key), fs::file_time_type::clock::now(), ignored);
    return entry.substr(start);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void remember(const std::string& key, const std::string& contents) {
  if (cache_folder().empty()) return;
  try {
    fs::create_directories(cache_folder());
    write_file(entry_for(key), key + digest(contents) + contents);
    prune();
  } catch (const std::runtime_error&) {  // a full disk, a read-only folder, or another uirc pruning at once
    return;
  }
}

}  // namespace uir
