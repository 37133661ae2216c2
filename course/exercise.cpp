#include "course/exercise.h"

#include <toml++/toml.h>

#include <algorithm>

#include "runtime/files/io.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "exercise.toml";

// Reads a table's entries, and complains with the manifest's path and line.
class Fields {
 public:
  Fields(const toml::table& table, std::string path, const std::vector<std::string_view>& known)
      : table_(table), path_(std::move(path)) {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(known, key.str()) > 0) continue;
      const std::optional<std::string_view> close = closest(key.str(), known);
      throw wrong(key.str(), close ? fmt::format("is not a key of the manifest; did you mean {}?", *close)
                                   : "is not a key of the manifest");
    }
  }

  std::string text(std::string_view key) const {
    if (const auto* value = table_[key].as_string()) return value->get();
    throw wrong(key, "must be given, as a string");
  }

  int64_t number(std::string_view key, int64_t absent, int64_t most) const {
    const int64_t value = table_.contains(key) ? table_[key].value_exact<int64_t>().value_or(0) : absent;
    if (value < 1 || value > most) throw wrong(key, fmt::format("must be a whole number from 1 to {}", most));
    return value;
  }

  template <class Item>
  std::vector<Item> list(std::string_view key, std::string_view of_what) const {
    std::vector<Item> items;
    if (!table_.contains(key)) return items;
    const toml::array* array = table_[key].as_array();
    if (!array ||
        !std::all_of(array->begin(), array->end(), [](const toml::node& item) { return item.is<Item>(); }))
      throw wrong(key, fmt::format("must be a list of {}", of_what));
    for (const toml::node& item : *array) items.push_back(item.ref<Item>());
    return items;
  }

  Error wrong(std::string_view key, const std::string& what) const {
    const toml::node* node = table_.get(key);
    return input_error("{}:{}: {} {}", path_, (node ? node->source() : table_.source()).begin.line,
                       excerpt(key), what);
  }

 private:
  const toml::table& table_;
  std::string path_;
};

toml::table read_manifest(const std::string& path) {
  toml::table manifest;
  try {
    manifest = toml::parse(read_source(path).text);
  } catch (const toml::parse_error& error) {
    throw input_error("{}:{}: {}", path, error.source().begin.line, error.description());
  }
  const std::optional<int64_t> version = manifest["version"].value_exact<int64_t>();
  if (!version) throw input_error("{}: the manifest needs the line: version = {}", path, kExerciseVersion);
  if (version != kExerciseVersion)
    throw input_error("{}: the manifest has version {}, and this uirc reads version {}", path, *version,
                      kExerciseVersion);
  return manifest;
}

bool is_exercise(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kManifest, ignored);
}

}  // namespace

Exercise read_exercise(const fs::path& folder) {
  const std::string path = folder / kManifest;
  const toml::table manifest = read_manifest(path);
  const Fields fields(
      manifest, path,
      {"version", "id", "title", "language", "outputs", "finite", "cases", "max_steps", "hints", "mistake"});
  if (fields.text("language") != "uir") throw fields.wrong("language", "must be \"uir\"");
  Exercise exercise{.folder = folder,
                    .id = fields.text("id"),
                    .title = fields.text("title"),
                    .language = fields.text("language"),
                    .statement = read_source(folder / "statement.md").text,
                    .starter = read_source(folder / "starter.uir"),
                    .solution = read_source(folder / "solution.uir"),
                    .hints = fields.list<std::string>("hints", "strings"),
                    .mistakes = {},
                    .outputs = fields.list<std::string>("outputs", "strings"),
                    .finite = fields.list<std::string>("finite", "strings"),
                    .groups = {{.name = "Results", .cases = fields.number("cases", 40, 100'000)}},
                    .max_steps = fields.number("max_steps", 100'000, INT64_MAX)};
  for (const toml::table& table : fields.list<toml::table>("mistake", "tables")) {
    const Fields mistake(table, path, {"file", "hint"});
    exercise.mistakes.push_back({read_source(folder / mistake.text("file")), mistake.text("hint")});
  }
  return exercise;
}

std::vector<Exercise> read_exercises(const fs::path& library) {
  std::error_code error;
  std::vector<Exercise> exercises;
  for (const fs::directory_entry& entry : fs::directory_iterator(library, error)) {
    if (is_exercise(entry)) exercises.push_back(read_exercise(entry));
  }
  if (error) throw input_error("cannot read the exercises in {}: {}", library.string(), error.message());
  std::ranges::sort(exercises, {}, &Exercise::id);
  return exercises;
}

Exercise find_exercise(const std::string& name, const fs::path& library) {
  // An id comes first, so that a folder which a student has named after the exercise cannot stand in for it.
  if (name.find_first_of("/.") == std::string::npos && is_exercise(library / name))
    return read_exercise(library / name);
  if (is_exercise(name)) return read_exercise(name);
  if (std::error_code ignored; fs::is_directory(name, ignored))
    throw input_error("the folder {} has no {}", name, kManifest);
  std::vector<std::string> ids;
  for (const Exercise& exercise : read_exercises(library)) ids.push_back(exercise.id);
  const std::optional<std::string_view> close = closest(name, {ids.begin(), ids.end()});
  throw input_error("there is no exercise '{}'; {}", excerpt(name),
                    close ? fmt::format("did you mean {}?", *close) : "uirc exercises lists them");
}

}  // namespace uir
