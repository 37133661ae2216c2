// The compiler for submissions, and the sandbox's own programs. Those are C, under embedded/, and are built
// by that compiler on first use and kept in the cache. So they suit the machine's C library, whichever uirc
// was built for, and carry no sanitizer.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace uir::sandbox {

struct Toolchain {
  std::string compiler;
  bool is_clang = false;
  std::string linker;
  std::vector<std::string> header_folders;
  std::map<std::string, std::string> files;  // that a runner needs in its folder, itself among them
};

const Toolchain& toolchain();

// The text of each file under embedded/, by its name. The build writes the definition.
const std::map<std::string, std::string>& embedded_sources();

}  // namespace uir::sandbox
