// An open file that closes itself, and files that exist only in memory.
#pragma once

#include <string>
#include <string_view>

namespace uir::sandbox {

// Throws a fault that gives errno's reason, unless `succeeded`.
void require(bool succeeded, std::string_view what);

class Descriptor {
 public:
  // Takes over what a system call returned. Its new number is above those that a child's are set to.
  Descriptor(int number, std::string_view what);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  static Descriptor in_memory();

  int number() const { return number_; }

  // For a regular file.
  size_t size() const;
  std::string read(size_t most) const;
  void replace(std::string_view contents) const;

 private:
  int number_;
};

}  // namespace uir::sandbox
