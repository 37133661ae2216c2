#include "tests/fuzz/support.h"

#include <filesystem>
#include <fstream>

#include "runtime/cache.h"

namespace uir::fuzz {

std::vector<std::string> parts_of(const std::string& bytes, size_t count) {
  constexpr std::string_view kRule = "\n----\n";
  std::vector<std::string> parts;
  size_t start = 0;
  for (size_t end = 0; parts.size() + 1 < count && (end = bytes.find(kRule, start)) != std::string::npos;) {
    parts.push_back(bytes.substr(start, end - start));
    start = end + kRule.size();
  }
  parts.push_back(bytes.substr(start));
  parts.resize(count);
  return parts;
}

std::string scratch_path(const std::string& name) {
  static const TemporaryFolder folder;
  return folder / name;
}

std::string scratch_file(const std::string& name, const std::string& bytes) {
  const std::filesystem::path path = scratch_path(name);
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // some file systems wait for the disk when a file is cut and written again
  require((std::ofstream(path, std::ios::binary) << bytes << std::flush).good(), "a file can be written");
  return path;
}

}  // namespace uir::fuzz
