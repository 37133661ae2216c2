#include "course/exercise.h"

#include <cctype>

#include "course/budget.h"
#include "course/command_files.h"
#include "course/manifest.h"
#include "course/stages/stage.h"
#include "parser/parser.h"
#include "system/io.h"

namespace uir {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostCases = 100'000;
constexpr int64_t kLargestExactDouble = int64_t{1} << 53;

bool is_exercise(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kManifest, ignored);
}

// Empty for a language that is not known.
std::vector<std::string_view> keys_for(const Exercise& exercise) {
  const std::string& language = exercise.language;
  std::vector<std::string_view> keys = {"version", "id", "title", "language", "hints", "mistake", "handout"};
  if (language == "answer") return keys;
  keys.insert(keys.end(), {"cases", "group"});
  if (language == "command") keys.insert(keys.end(), {"stage", "project", "builds_on", "library"});
  if (exercise.is_stage()) {
    if (exercise.stage == "pass") keys.emplace_back("forbid");
    return keys;
  }
  keys.insert(keys.end(), {"outputs", "finite", "values", "first_case", "edge_cases", "sizes", "require",
                           "forbid", "uses"});
  keys.emplace_back(language == "schedule" ? "target" : "tolerance");
  if (language == "c") {
    keys.insert(keys.end(), {"function", "arguments"});
    return keys;
  }
  keys.insert(keys.end(), {"max_steps", "budget", "budget_points", "budget_slack", "cache_bytes"});
  if (language == "command") return keys;
  keys.emplace_back("leaderboard");
  return language == "uir" || language == "schedule" ? keys : std::vector<std::string_view>();
}

// TOML gives every line below a [header] to that table, which catches most authors once.
void allow_in_table(const ManifestTable& table, const std::vector<std::string_view>& known,
                    const std::string& header, const Exercise& exercise) {
  for (const std::string_view key : keys_for(exercise)) {
    if (table.has(key) && std::ranges::count(known, key) == 0)
      throw table.wrong(key, "is not a key of " + header + "; move it above the first line in brackets");
  }
  table.allow_only(known, "of " + header);
}

SizeValues size_values(const ManifestTable& table) {
  SizeValues sizes;
  for (const std::string& name : table.keys()) sizes[name] = table.number(name, 0, INT32_MIN, INT32_MAX);
  return sizes;
}

std::vector<SizeValues> read_sizes(const ManifestTable& fields, const std::vector<SizeValues>& absent) {
  std::vector<SizeValues> all;
  for (const ManifestTable& table : fields.tables("sizes")) all.push_back(size_values(table));
  return all.empty() ? absent : all;
}

void read_values(const ManifestTable& values, Exercise& exercise) {
  for (const std::string& name : values.keys()) {
    const std::vector<int64_t> ends = values.list<int64_t>(name, "two whole numbers");
    if (ends.size() != 2 || ends[0] > ends[1] || ends[0] < -kLargestExactDouble ||
        ends[1] > kLargestExactDouble)
      throw values.wrong(name, "must be [lowest, highest], between -2^53 and 2^53");
    exercise.values[name] = {ends[0], ends[1]};
  }
}

GivenInputs read_inputs(const ManifestTable& table) {
  GivenInputs inputs;
  for (const std::string& name : table.keys()) inputs[name] = table.numbers(name);
  return inputs;
}

void read_groups(const ManifestTable& fields, Exercise& exercise) {
  // A schedule cannot change a result, so its cases only check uirc.
  const int64_t usual = exercise.is_stage()               ? stage_named(exercise.stage)->cases
                        : exercise.language == "schedule" ? 2
                                                          : 40;
  const int64_t cases = fields.number("cases", usual, 1, kMostCases);
  double points = 0;
  for (const ManifestTable& table : fields.tables("group")) {
    allow_in_table(table, {"name", "points", "cases", "hidden", "sizes"}, "[[group]]", exercise);
    const std::string name = table.text("name");
    if (name == "Budget" || std::ranges::count(exercise.groups, name, &CaseGroup::name) > 0)
      throw table.wrong("name", "must differ from every other group's, and from \"Budget\"");
    exercise.groups.push_back({name, table.points("points", 1), table.number("cases", cases, 1, kMostCases),
                               table.flag("hidden"), read_sizes(table, exercise.sizes)});
    points += exercise.groups.back().points;
  }
  if (!exercise.groups.empty() && points == 0)
    throw fields.wrong("group", "needs points in at least one group");
  if (exercise.groups.empty())
    exercise.groups = {{.name = "Results", .cases = cases, .sizes = exercise.sizes}};
  for (CaseGroup& group : exercise.groups)
    group.cases = std::max<int64_t>(group.cases, std::ssize(group.sizes));
}

void read_budget(const ManifestTable& fields, Exercise& exercise) {
  const ManifestTable budget = fields.table("budget");
  std::vector<std::string_view> keys(kBudgetCounts.begin(), kBudgetCounts.end());
  keys.insert(keys.end(), {"loads_of", "stores_of"});
  allow_in_table(budget, keys, "[budget]", exercise);
  for (const std::string_view key : kBudgetCounts) {
    const std::string count(key);
    if (budget.has(count))
      exercise.budget.push_back({count, "", static_cast<uint64_t>(budget.number(count, 0, 0, INT64_MAX))});
    const ManifestTable by_param = budget.table(count + "_of");
    for (const std::string& param : by_param.keys())
      exercise.budget.push_back(
          {count, param, static_cast<uint64_t>(by_param.number(param, 0, 0, INT64_MAX))});
  }
  exercise.budget_points = fields.points("budget_points", 0);
  if (exercise.budget_points > 0 && exercise.budget.empty())
    throw fields.wrong("budget_points", "needs a [budget]");
  exercise.budget_slack = fields.real("budget_slack", 1, 1, 1000);
  if (fields.has("budget_slack") && exercise.budget_points == 0)
    throw fields.wrong("budget_slack", "needs budget_points");
  exercise.cache_bytes = fields.number("cache_bytes", 4096, 64, 1 << 26);
  if (fields.has("leaderboard")) exercise.leaderboard = size_values(fields.table("leaderboard"));
}

void read_signature(const ManifestTable& fields, Exercise& exercise) {
  exercise.function = fields.text("function");
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (exercise.function.empty() || !std::ranges::all_of(exercise.function, is_letter))
    throw fields.wrong("function", "must be the name of a C function");
  exercise.arguments = fields.list<std::string>("arguments", "strings");
}

// All that an exercise with cases has.
void read_trial(const ManifestTable& fields, Exercise& exercise) {
  if (exercise.is_handout && exercise.has_secret_reference()) {
    exercise.reference.name = "the handout";
  } else if (exercise.language == "uir") {
    exercise.reference = exercise.solution;
  } else if (!exercise.is_stage()) {
    exercise.reference =
        read_source(exercise.folder / (exercise.language == "schedule" ? "program.uir" : "reference.uir"));
  }
  for (const std::string& name : fields.list<std::string>("uses", "strings")) {
    if (fs::path(name).filename() != name || !name.ends_with(".uir") || name.starts_with("solution.") ||
        name.starts_with("reference."))
      throw fields.wrong("uses", "must list .uir files in the exercise's own folder, and not its solution");
    exercise.uses.push_back({name, read_used(exercise.folder / name).text});
  }
  exercise.outputs = fields.list<std::string>("outputs", "strings");
  exercise.finite = fields.list<std::string>("finite", "strings");
  exercise.required = fields.list<std::string>("require", "strings");
  exercise.forbidden = fields.list<std::string>("forbid", "strings");
  exercise.max_steps = fields.number("max_steps", 0, 1, INT64_MAX);
  exercise.tolerance = fields.real("tolerance", 0, 1e-15, 0.1);
  exercise.sizes = read_sizes(fields, {SizeValues()});
  read_values(fields.table("values"), exercise);
  exercise.first_case = read_inputs(fields.table("first_case"));
  for (const ManifestTable& table : fields.tables("edge_cases"))
    exercise.edge_cases.push_back(read_inputs(table));
  read_groups(fields, exercise);
  read_budget(fields, exercise);
  if (exercise.language == "c") read_signature(fields, exercise);
  const std::string target = fields.has("target") ? fields.text("target") : "c";
  if (target != "c" && target != "cuda") throw fields.wrong("target", R"(must be "c" or "cuda")");
  exercise.for_gpu = target == "cuda";
}

void read_files(const ManifestTable& fields, Exercise& exercise) {
  exercise.starter = read_source(exercise.folder / ("starter" + exercise.extension()));
  if (exercise.is_handout) return;
  exercise.solution = read_source(exercise.folder / ("solution" + exercise.extension()));
  for (const ManifestTable& mistake : fields.tables("mistake")) {
    allow_in_table(mistake, {"file", "hint"}, "[[mistake]]", exercise);
    exercise.mistakes.push_back({read_source(exercise.folder / mistake.text("file")), mistake.text("hint")});
  }
}

}  // namespace

Program Exercise::parsed(const Source& program, Diagnostics& diagnostics) const {
  return parse({"", program.text}, diagnostics, [&](const std::string& path) {
    const auto listed = std::ranges::find(uses, path, &Source::name);
    if (listed == uses.end())
      throw input_error("{} is not among the files that this exercise lets you use", excerpt(path));
    return *listed;
  });
}

Exercise read_exercise(const fs::path& folder) {
  const std::string path = folder / kManifest;
  const toml::table manifest = read_versioned(path, "manifest", kExerciseVersion);
  const ManifestTable fields(manifest, path);
  Exercise exercise{.folder = folder, .language = fields.text("language")};
  if (exercise.language == "command") exercise.stage = stage_in(fields);
  if (keys_for(exercise).empty())
    throw fields.wrong("language", R"(must be "uir", "c", "schedule", "answer" or "command")");
  fields.allow_only(keys_for(exercise),
                    exercise.stage.empty()
                        ? fmt::format("of the manifest, when the language is \"{}\"", exercise.language)
                        : fmt::format("of the manifest, when the stage is \"{}\"", exercise.stage));
  exercise.is_handout = fields.flag("handout");
  exercise.id = fields.text("id");
  exercise.title = fields.text("title");
  exercise.statement = read_source(folder / "statement.md").text;
  exercise.hints = fields.list<std::string>("hints", "strings");
  exercise.language == "command" ? read_command(fields, exercise) : read_files(fields, exercise);
  if (exercise.language != "answer") read_trial(fields, exercise);
  return exercise;
}

void require_whole(const Exercise& exercise) {
  if (exercise.is_handout)
    throw input_error(
        "{} is a handout, with no solution or hidden cases; name the exercise that it was made from",
        exercise.folder.string());
}

bool is_id(std::string_view name) {
  const auto suits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, suits);
}

std::string id_of_folder(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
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
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(library, ignored)) {
    if (is_exercise(entry)) ids.push_back(entry.path().filename());
  }
  std::ranges::sort(ids);
  throw input_error("there is no exercise '{}'; {}", excerpt(name),
                    did_you_mean(name, {ids.begin(), ids.end()}).value_or("uirc exercises lists them"));
}

}  // namespace uir
