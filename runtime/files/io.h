// Reading whole files, and replacing them so that a failure leaves the old ones as they were.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "uir/text/diagnostic.h"

namespace uir {

// At most `most` bytes, and one more if there is more. "-" is standard input.
std::string read_file(const std::string& path, size_t most);

// A program or a schedule, as UTF-8. One that is too long comes back too long, for the parser to refuse.
Source read_source(const std::string& path);

// In lower case, with its dot.
std::string extension_of(const std::string& path);

// Files are written beside their destinations, and moved into place together by commit().
class FileWriter {
 public:
  FileWriter() = default;
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void add(const std::string& path, std::string contents);
  void commit();

  // Throws now what add() is sure to throw later, before work is spent.
  static void check_destination(const std::string& path);

 private:
  struct Pending {
    std::filesystem::path named;
    std::filesystem::path destination;
    std::string temporary;  // empty for a device or a pipe, which cannot be replaced
    std::string contents;
  };

  std::vector<Pending> pending_;
};

void write_file(const std::string& path, std::string contents);

}  // namespace uir
