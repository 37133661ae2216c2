#include "system/io.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cstring>
#include <memory>
#include <random>

#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"
#include "uir/limits.h"

namespace uir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".uirc-";
constexpr size_t kFirstLook = size_t{1} << 20;
constexpr size_t kLongStream = size_t{64} << 20;

Error cannot(std::string_view verb, const std::string& path, int code) {
  return input_error("cannot {} {}: {}", verb, path, std::strerror(code));
}

// Closes the descriptor, and gives 0 or the reason for failing.
int write_and_close(int descriptor, std::string_view contents) {
  if (descriptor < 0) return errno;
  int code = 0;
  while (!contents.empty() && code == 0) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written >= 0) contents.remove_prefix(written);
    if (written < 0 && errno != EINTR) code = errno;
  }
  return close(descriptor) != 0 && code == 0 ? errno : code;
}

}  // namespace

std::string read_file(const std::string& path, size_t most,
                      const std::function<void(std::string_view)>& look) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw cannot("read", path, errno);
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* d) { close(*d); });
  std::string contents;
  std::array<char, 1 << 16> chunk;
  // False if the file ends first.
  const auto read_up_to = [&](size_t size) {
    while (contents.size() < size) {
      const ssize_t count = read(descriptor, chunk.data(), std::min(chunk.size(), size - contents.size()));
      if (count == 0) return false;
      if (count < 0 && errno != EINTR) throw cannot("read", path, errno);
      if (count > 0) contents.append(chunk.data(), count);
    }
    return true;
  };
  if (!read_up_to(std::min(kFirstLook, most + 1))) return contents;
  if (look) look(contents);
  struct stat status {};
  const size_t size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
  contents.reserve(std::min(size, most) + 1);
  if (!read_up_to(std::min(std::max(size + 1, kLongStream), most + 1))) return contents;
  contents.reserve(most +
                   1);  // doubling would hold three times the limit by the time that a stream reached it
  read_up_to(most + 1);
  return contents;
}

Source read_source(const std::string& path) {
  static std::atomic<bool> stdin_is_spent = false;
  if (path == "-" && stdin_is_spent.exchange(true))
    throw input_error("- is given twice, but standard input can be read only once");
  std::string bytes = read_file(path, kMaxSourceBytes);
  return {path == "-" ? "<stdin>" : path,
          bytes.size() > kMaxSourceBytes ? std::move(bytes) : decode_text(std::move(bytes))};
}

Source read_used(const std::string& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown))
    throw input_error("there is no file {}", excerpt(path, 200));
  return read_source(std::filesystem::absolute(path));
}

std::string extension_of(const std::string& path) {
  std::string extension = fs::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

void FileWriter::check_destination(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw cannot("write", path, EISDIR);
  const fs::path folder = fs::path(path).parent_path();
  const fs::path tested = fs::exists(path, ignored) ? fs::path(path) : folder.empty() ? "." : folder;
  if (access(tested.c_str(), W_OK) != 0) throw cannot("write", path, errno);
}

bool FileWriter::is_temporary(const fs::path& path) {
  return path.filename().string().starts_with(kTemporaryPrefix) && path.extension() == ".tmp";
}

void FileWriter::make_folder(const fs::path& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return;
  make_folder(folder.parent_path());
  const Uninterrupted hold;
  if (fs::create_directory(folder, error)) made_.emplace_front(Leftover::Kind::Entry, folder);
  if (error) throw cannot("make the folder", folder, error.value());
}

void FileWriter::add(const std::string& path, std::string contents) {
  check_destination(path);
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!named_.insert(fs::absolute(path).lexically_normal()).second)
    throw input_error("two outputs go to {}", path);
  const bool is_stream =
      path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  if (exists && (is_stream || !S_ISREG(old.st_mode)))
    return pending_.push_back({path, "", std::move(contents)});
  // Writing past this limit raises a signal, and the library's host may have no handler for it.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur)
    throw cannot("write", path, EFBIG);
  const fs::path destination = exists ? fs::canonical(path) : fs::path(path);  // a link stays a link
  // Containers that share a folder may have the same process numbers.
  const std::string temporary = destination.parent_path() / fmt::format("{}{}-{:x}.tmp", kTemporaryPrefix,
                                                                        getpid(), std::random_device()());
  made_.emplace_front(Leftover::Kind::Entry, temporary);
  pending_.push_back({destination, temporary, ""});
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (exists && descriptor >= 0) fchmod(descriptor, old.st_mode & 0777);
  if (const int code = write_and_close(descriptor, contents)) throw cannot("write", path, code);
}

void FileWriter::commit() {
  for (const Pending& file : pending_) {
    if (!file.temporary.empty()) continue;
    if (const int code =
            write_and_close(open(file.destination.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), file.contents))
      throw cannot("write", file.destination, code);
  }
  const Uninterrupted hold;  // Ctrl-C finds all the old files, or all the new
  for (const Pending& file : pending_) {
    if (!file.temporary.empty() && rename(file.temporary.c_str(), file.destination.c_str()) != 0)
      throw cannot("write", file.destination, errno);
  }
  pending_.clear();
  named_.clear();
}

void write_file(const std::string& path, std::string contents) {
  FileWriter writer;
  writer.add(path, std::move(contents));
  writer.commit();
}

}  // namespace uir
