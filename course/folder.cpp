#include "course/folder.h"

#include <charconv>

#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

// Each file follows as its length, a space, its path, a NUL and its contents.
constexpr std::string_view kFolderMark = {"\0folder\0", 8};

constexpr size_t kLargestFolderFile = size_t{16} << 20;

bool is_source_text(const std::string& path) {
  const std::string extension = extension_of(path);
  return path == "run" || path == "build" || extension == ".py" || extension == ".cpp" || extension == ".c" ||
         extension == ".h";
}

}  // namespace

bool stays_inside(const std::filesystem::path& path) {
  return path.has_filename() && path.is_relative() && std::ranges::count(path, "..") == 0;
}

Source folder_source(const std::string& name, const Files& files) {
  Source source{name, std::string(kFolderMark)};
  for (const auto& [path, contents] : files)
    source.text += fmt::format("{} {}{}{}", contents.size(), path, '\0', contents);
  return source;
}

Files files_in(const Source& source, const std::string& usual_extension) {
  if (!source.text.starts_with(kFolderMark)) {
    std::string text = decode_text(source.text);
    std::string entry = "main" + extension_of(source.name);
    if (std::ranges::count(kEntryFiles, entry) == 0)
      entry = text.starts_with("#!") ? "run" : "main" + usual_extension;
    return {{entry, std::move(text)}};
  }
  Files files;
  for (std::string_view rest = std::string_view(source.text).substr(kFolderMark.size()); !rest.empty();) {
    size_t length = 0;
    const size_t start =
        std::from_chars(rest.data(), rest.data() + rest.size(), length).ptr - rest.data() + 1;
    const size_t end = rest.find('\0', start);
    if (end == std::string_view::npos) break;
    const std::string path(rest.substr(start, end - start));
    const std::string contents(rest.substr(end + 1, length));
    if (stays_inside(path)) files[path] = is_source_text(path) ? decode_text(contents) : contents;
    rest.remove_prefix(end + 1 + contents.size());
  }
  return files;
}

Files read_folder(const std::filesystem::path& folder) {
  Files files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__pycache__" || extension_of(name) == ".zip") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      const std::string& contents = files[entry->path().lexically_relative(folder)] =
          read_file(entry->path(), kLargestFolderFile);
      if (contents.size() > kLargestFolderFile)
        throw input_error("{} is larger than {}", entry->path().string(), bytes_text(kLargestFolderFile));
    }
  }
  if (error) throw input_error("cannot read {}: {}", folder.string(), error.message());
  return files;
}

void write_folder(const std::filesystem::path& folder, const Files& files) {
  FileWriter writer;
  for (const auto& [name, text] : files) {
    writer.make_folder((folder / name).parent_path());
    writer.add(folder / name, text);
  }
  writer.commit();
}

void require_unused(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder, ignored) &&
      !(std::filesystem::is_directory(folder, ignored) && std::filesystem::is_empty(folder, ignored)))
    throw input_error("{} exists, and is not an empty folder; nothing was changed", folder.string());
}

}  // namespace uir
