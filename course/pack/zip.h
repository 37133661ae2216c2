// Writes a zip.
#pragma once

#include <string>
#include <vector>

namespace uir {

struct ZipEntry {
  std::string path;
  std::string contents;
  bool is_program = false;
};

// It holds no dates, so the same entries give the same bytes.
std::string zip_of(const std::vector<ZipEntry>& entries);

}  // namespace uir
