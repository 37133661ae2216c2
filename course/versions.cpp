#include "course/versions.h"

#include "system/io.h"
#include "uir/error.h"

namespace uir {

namespace fs = std::filesystem;

// FNV-1a.
uint64_t seed_from(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string lasting_digest(std::string_view text) { return fmt::format("{:016x}", seed_from(text)); }

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw input_error("cannot make the folder {}: {}", folder.string(), error.message());
}

static fs::path numbered(fs::path file, const std::string& tag, size_t number) {
  return file.replace_extension(fmt::format("{}-{}{}", tag, number, file.extension().string()));
}

std::vector<fs::path> versions_beside(const fs::path& file, const std::string& tag) {
  std::vector<fs::path> paths;
  while (is_there(numbered(file, tag, paths.size() + 1)))
    paths.push_back(numbered(file, tag, paths.size() + 1));
  return paths;
}

fs::path name_beside(const fs::path& file, const std::string& tag, const std::string* same) {
  const std::vector<fs::path> paths = versions_beside(file, tag);
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (same && fs::file_size(path, ignored) == same->size() && read_file(path, same->size()) == *same)
      return path;
  }
  return numbered(file, tag, paths.size() + 1);
}

fs::path write_beside(const fs::path& file, const std::string& tag, const std::string& bytes) {
  make_folder(file.parent_path());
  fs::path path = name_beside(file, tag, &bytes);
  if (!is_there(path)) write_file(path, bytes);
  return path;
}

}  // namespace uir
