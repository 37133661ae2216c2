#include "course/handout.h"

#include "course/judges/stored_cases.h"
#include "course/manifest.h"

namespace uir {
namespace {

// Any seed would do but the class's.
constexpr uint64_t kHandoutSeed = 0;

// In place of the manifest's, which may be a hidden group's alone. But the budget stays at the first.
std::vector<SizeValues> shown_sizes(const Exercise& exercise) {
  const auto shares_them = [&](const CaseGroup& group) {
    return !group.hidden && group.sizes == exercise.sizes;
  };
  if (std::ranges::any_of(exercise.groups, shares_them)) return exercise.sizes;
  if (!exercise.budget.empty()) return {exercise.sizes[0]};
  return std::ranges::find(exercise.groups, false, &CaseGroup::hidden)->sizes;
}

// Writing it anew also drops its comments.
std::string public_manifest(const Exercise& exercise) {
  toml::table manifest = read_versioned(exercise.folder / kManifest, "manifest", kExerciseVersion);
  for (const char* key : {"mistake", "first_case", "edge_cases", "builds_on"}) manifest.erase(key);
  if (toml::array* groups = manifest["group"].as_array()) {
    for (auto group = groups->begin(); group != groups->end();)
      group = (*group->as_table())["hidden"].value_or(false) ? groups->erase(group) : group + 1;
  }
  if (manifest.contains("sizes")) {
    toml::array sizes;
    for (const SizeValues& some : shown_sizes(exercise)) {
      toml::table& table = sizes.emplace_back<toml::table>();
      for (const auto& [name, value] : some) table.insert(name, value);
    }
    manifest.insert_or_assign("sizes", sizes);
  }
  if (exercise.language == "command") manifest.insert_or_assign("project", exercise.project);
  manifest.insert("handout", true);
  return toml_text(manifest);
}

std::string bare_manifest(const Exercise& exercise) {
  const toml::table whole = read_versioned(exercise.folder / kManifest, "manifest", kExerciseVersion);
  toml::table manifest{{"handout", true}};
  for (const char* key : {"version", "id", "title", "language", "hints", "function", "uses", "target"}) {
    if (whole.contains(key)) manifest.insert(key, whole[key]);
  }
  if (exercise.language == "command") {
    manifest.insert("project", exercise.project);
    manifest.insert("stage", "builder");  // which asks nothing of the reader
  }
  if (exercise.language != "answer")
    manifest.insert("group", toml::array{toml::table{{"name", "Hidden"}, {"hidden", true}}});
  return toml_text(manifest);
}

Files texts_of(const Exercise& exercise) {
  require_whole(exercise);
  Files files = {{"statement.md", exercise.statement},
                 {"starter" + exercise.extension(), exercise.starter.text}};
  if (exercise.cpp_starter) files["starter.cpp"] = exercise.cpp_starter->text;
  if (exercise.language == "schedule") files["program.uir"] = exercise.reference.text;
  for (const Source& used : exercise.uses) files[used.name] = used.text;
  return files;
}

}  // namespace

Files handout_of(const Exercise& exercise) {
  Files files = texts_of(exercise);
  if (!exercise.shows_points()) return files;
  files[kManifest] = public_manifest(exercise);
  // The programs are among the first group's cases.
  for (const Source& program : exercise.programs) {
    if (!exercise.groups[0].hidden)
      files["programs" / std::filesystem::path(program.name).filename()] = program.text;
  }
  Exercise shown = exercise;
  shown.sizes = shown_sizes(exercise);
  if (exercise.has_secret_reference()) files[kCasesFile] = stored_cases(Reference(shown, kHandoutSeed));
  return files;
}

Files unchecked_handout(const Exercise& exercise) {
  Files files = texts_of(exercise);
  files[kManifest] = bare_manifest(exercise);
  return files;
}

}  // namespace uir
