#include "course/sandbox/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "uir/error.h"

namespace uir::sandbox {

void require(bool succeeded, std::string_view what) {
  if (!succeeded) throw fault("the sandbox failed: {}: {}", what, std::strerror(errno));
}

Descriptor::Descriptor(int number, std::string_view what) {
  require(number >= 0, what);
  number_ = fcntl(number, F_DUPFD_CLOEXEC, 10);
  close(number);
  require(number_ >= 0, what);
}

Descriptor::~Descriptor() { close(number_); }

Descriptor Descriptor::in_memory() { return {memfd_create("uirc", MFD_CLOEXEC), "memfd_create"}; }

size_t Descriptor::size() const {
  struct stat status {};
  require(fstat(number_, &status) == 0, "fstat");
  return status.st_size;
}

std::string Descriptor::read(size_t most) const {
  std::string bytes(std::min(most, size()), '\0');
  for (size_t at = 0; at < bytes.size();) {
    const ssize_t count = pread(number_, &bytes[at], bytes.size() - at, at);
    require(count > 0, "read");
    at += count;
  }
  return bytes;
}

void Descriptor::replace(std::string_view contents) const {
  require(ftruncate(number_, contents.size()) == 0 && lseek(number_, 0, SEEK_SET) == 0, "ftruncate");
  for (size_t at = 0; at < contents.size();) {
    const ssize_t count = pwrite(number_, &contents[at], contents.size() - at, at);
    require(count > 0, "write");
    at += count;
  }
}

}  // namespace uir::sandbox
