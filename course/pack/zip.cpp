#include "course/pack/zip.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "uir/error.h"

namespace uir {

std::string zip_of(const std::vector<ZipEntry>& entries) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> zip(archive_write_new(), archive_write_free);
  if (!zip) throw std::bad_alloc();
  const auto require = [&](la_ssize_t status) {
    if (status >= 0) return;
    const char* reason = archive_error_string(zip.get());
    throw fault("cannot write a zip: {}", reason ? reason : "libarchive gives no reason");
  };
  const auto append = [](archive*, void* to, const void* from, size_t count) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(from), count);
    return static_cast<la_ssize_t>(count);
  };
  require(archive_write_set_format_zip(zip.get()));
  require(archive_write_set_bytes_in_last_block(zip.get(), 1));
  require(archive_write_open(zip.get(), &bytes, nullptr, append, nullptr));
  for (const ZipEntry& entry : entries) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(),
                                                                               archive_entry_free);
    archive_entry_set_pathname(header.get(), entry.path.c_str());
    archive_entry_set_filetype(header.get(), AE_IFREG);
    archive_entry_set_perm(header.get(), entry.is_program ? 0755 : 0644);
    archive_entry_set_size(header.get(), std::ssize(entry.contents));
    require(archive_write_header(zip.get(), header.get()));
    require(archive_write_data(zip.get(), entry.contents.data(), entry.contents.size()));
  }
  require(archive_write_close(zip.get()));
  return bytes;
}

}  // namespace uir
