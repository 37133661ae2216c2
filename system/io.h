// Reading whole files, and replacing them so that a failure leaves the old ones as they were.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "system/leftovers.h"
#include "uir/diagnostic.h"

namespace uir {

// At most `most` bytes, and one more if there is more. "-" is standard input. `look` is shown the first
// MiB of a file that has so much, and may throw to spare reading the rest.
std::string read_file(const std::string& path, size_t most,
                      const std::function<void(std::string_view)>& look = {});

// A program or a schedule, as UTF-8. One that is too long comes back too long, for the parser to refuse.
Source read_source(const std::string& path);

// The same for a file that a program uses, which cannot be a pipe or a device.
Source read_used(const std::string& path);

// In lower case, with its dot.
std::string extension_of(const std::string& path);

// Files are written beside their destinations, and moved into place together by commit().
class FileWriter {
 public:
  // With those above it. They go again unless something is committed to them.
  void make_folder(const std::filesystem::path& folder);
  void add(const std::string& path, std::string contents);
  void commit();

  // Throws now what add() is sure to throw later, before work is spent.
  static void check_destination(const std::string& path);

  // Whether it is named like the files that add() makes.
  static bool is_temporary(const std::filesystem::path& path);

 private:
  struct Pending {
    std::filesystem::path destination;
    std::string temporary;  // empty for a device or a pipe, which cannot be replaced
    std::string contents;
  };

  std::vector<Pending> pending_;
  std::set<std::filesystem::path> named_;
  std::list<Leftover> made_;  // the newest first, which is the order to remove them in
};

void write_file(const std::string& path, std::string contents);

}  // namespace uir
