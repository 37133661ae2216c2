#include "course/class/handed_in.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <memory>

#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

using ZipReader = std::unique_ptr<archive, decltype(&archive_read_free)>;

// libarchive gives names in the locale's encoding, and none at all if that cannot spell them.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(uselocale(own_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(before_);
    if (own_) freelocale(own_);
  }

 private:
  locale_t own_;
  locale_t before_;
};

// A name that is not UTF-8 is in code page 437, the zip format's original encoding.
std::string name_in_utf8(const std::string& name) {
  std::string_view rest = name;
  bool is_utf8 = true;
  while (is_utf8 && !rest.empty()) is_utf8 = take_code_point(rest) != kReplacement;
  return is_utf8 ? name : converted_from("CP437", name);
}

// Without "." and "..", and with '/' for Windows's separator.
std::string plain_path(const std::string& raw) {
  std::string name = printable(name_in_utf8(raw));
  std::ranges::replace(name, '\\', '/');
  std::vector<std::string> parts;
  for (const std::string_view part : split(name, '/')) {
    if (!part.empty() && part != "." && part != "..") parts.emplace_back(part);
  }
  return join(parts, "/");
}

bool is_litter(const std::string& path) {
  return path.empty() || std::ranges::any_of(split(path, '/'), [](std::string_view part) {
           return part.starts_with('.') || part.ends_with('~') || part == "__MACOSX" || part == "Thumbs.db" ||
                  part == "desktop.ini";
         });
}

bool is_zip_name(const std::string& path) { return extension_of(path) == ".zip"; }

size_t most_bytes_of(const std::string& path) {
  return is_zip_name(path) ? kMaxZipBytes : kMaxHandedFileBytes;
}

HandedFile unread_file(const std::string& path, const std::string& problem) {
  constexpr std::array kArchives = {".zip", ".7z", ".rar", ".tar", ".tgz", ".gz", ".bz2", ".xz"};
  return {path, "", problem, std::ranges::count(kArchives, extension_of(path)) > 0};
}

std::string zip_complaint(archive* zip) {
  const char* reason = archive_error_string(zip);
  return printable(trim(reason ? reason : "it is damaged"));
}

ZipReader new_zip_reader() {
  ZipReader zip(archive_read_new(), archive_read_free);
  if (!zip) throw std::bad_alloc();
  archive_read_support_format_zip_seekable(zip.get());  // so a zip that was cut short is refused
  return zip;
}

class Collector {
 public:
  std::vector<HandedFile> files;

  void add_folder(const std::filesystem::path& folder, const std::string& prefix) {
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = plain_path(entry.path().filename());
      if (is_litter(name)) continue;
      const std::string path = prefix + name;
      try {
        if (entry.is_symlink()) {  // it could point at the solution
          files.push_back({path, "", "it is a link", entry.is_directory() || is_zip_name(path)});
        } else if (entry.is_directory()) {
          files.push_back({path + "/"});
          add_folder(entry.path(), path + "/");
        } else if (entry.is_regular_file()) {
          add_file(path, read_file(entry.path(), most_bytes_of(path)), 0);
        }
      } catch (const std::filesystem::filesystem_error& error) {
        files.push_back({path, "", error.code().message(), true});
      } catch (const Error& error) {
        if (error.cause() == Error::Cause::Limit) throw;
        files.push_back(unread_file(path, "it cannot be read"));
      }
    }
  }

  // `depth` counts the student's zips around these entries.
  void add_entries(archive* zip, const std::string& prefix, int depth) {
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(zip, &entry)) != ARCHIVE_EOF;) {
      if (status < ARCHIVE_WARN) throw input_error("{}", zip_complaint(zip));
      if (depth > 0 && ++zip_entries_ > kMaxZipEntries)
        throw input_error("it has more than {} entries", kMaxZipEntries);
      const char* raw = archive_entry_pathname(entry);
      const std::string name = plain_path(raw ? raw : "(unreadable name)");
      if (is_litter(name)) continue;
      if (archive_entry_filetype(entry) == AE_IFDIR) {
        files.push_back({prefix + name + "/"});
      } else if (archive_entry_filetype(entry) != AE_IFREG) {
        files.push_back(unread_file(prefix + name, "it is a link"));
      } else {
        add_entry(zip, prefix + name, depth);
      }
    }
  }

 private:
  // The size that an entry claims is not trusted.
  void add_entry(archive* zip, const std::string& path, int depth) {
    std::string contents;
    std::array<char, 1 << 14> chunk;
    while (contents.size() <= most_bytes_of(path)) {
      const la_ssize_t count = archive_read_data(zip, chunk.data(), chunk.size());
      if (count < 0) return files.push_back(unread_file(path, zip_complaint(zip)));
      if (count == 0) break;
      contents.append(chunk.data(), count);
      if (depth > 0 && (zip_bytes_ += count) > kMaxZipBytes)
        throw input_error("it unpacks to more than {}", bytes_text(kMaxZipBytes));
    }
    add_file(path, std::move(contents), depth);
  }

  void add_file(const std::string& path, std::string contents, int depth) {
    if (contents.size() > most_bytes_of(path)) {
      files.push_back(unread_file(path, "it is larger than " + bytes_text(most_bytes_of(path))));
    } else if (is_zip_name(path)) {
      add_zip(path, contents, depth + 1);
    } else if (HandedFile packed = unread_file(path, "only zips are opened"); packed.is_archive) {
      files.push_back(std::move(packed));
    } else {
      contents.shrink_to_fit();
      kept_bytes_ += contents.size();
      files.push_back({path, std::move(contents)});
    }
    if (kept_bytes_ > kMaxDownloadBytes || files.size() > kMaxDownloadFiles)
      throw limit_error("it holds more than {} or {} files", bytes_text(kMaxDownloadBytes),
                        kMaxDownloadFiles);
  }

  // A student's zip is read whole or not at all.
  void add_zip(const std::string& path, const std::string& bytes, int depth) {
    if (depth == 1) zip_bytes_ = zip_entries_ = 0;
    const size_t files_before = files.size();
    const size_t bytes_before = kept_bytes_;
    try {
      if (depth > kMaxZipDepth) throw input_error("it nests zips more than {} deep", kMaxZipDepth);
      const ZipReader zip = new_zip_reader();
      if (archive_read_open_memory(zip.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
        throw input_error("it is not a zip, or is cut short");
      files.push_back({path + "/"});
      add_entries(zip.get(), path + "/", depth);
    } catch (const Error& error) {
      if (depth > 1 || error.cause() == Error::Cause::Limit) throw;
      files.resize(files_before);
      kept_bytes_ = bytes_before;
      files.push_back(unread_file(path, error.what()));
    }
  }

  size_t kept_bytes_ = 0;
  size_t zip_bytes_ = 0;
  size_t zip_entries_ = 0;
};

}  // namespace

bool is_folder_or_zip(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) || is_zip_name(path);
}

std::vector<HandedFile> read_handed_in(const std::filesystem::path& folder_or_zip) {
  const Utf8Locale locale;
  Collector collector;
  try {
    if (std::filesystem::is_directory(folder_or_zip)) {
      collector.add_folder(folder_or_zip, "");
    } else {
      if (!std::filesystem::exists(folder_or_zip)) throw input_error("there is no such folder or zip");
      const ZipReader zip = new_zip_reader();
      if (archive_read_open_filename(zip.get(), folder_or_zip.c_str(), 1 << 16) != ARCHIVE_OK)
        throw input_error("it is not a folder or a whole zip ({})", zip_complaint(zip.get()));
      collector.add_entries(zip.get(), "", 0);
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw input_error("cannot read {}: {}", folder_or_zip.string(), error.code().message());
  } catch (const Error& error) {
    throw input_error("cannot read {}: {}", folder_or_zip.string(), error.what());
  }
  std::ranges::stable_sort(collector.files, {}, &HandedFile::path);
  return std::move(collector.files);
}

}  // namespace uir
