// An exercise, as read from its folder. docs/exercises.md describes the format.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "course/sandbox/confinement.h"
#include "uir/diagnostic.h"

namespace uir {

inline constexpr const char* kManifest = "exercise.toml";
inline constexpr int64_t kExerciseVersion = 1;

// A typical wrong answer, and what to tell a student whose program behaves like it.
struct Mistake {
  Source program;
  std::string hint;
};

// Values for some of a program's sizes, by name, as -D gives them.
using SizeValues = std::map<std::string, int64_t>;

// Some inputs of a case, by name: the flat elements of each, or one number for all of them.
using GivenInputs = std::map<std::string, std::vector<double>>;

// Cases that earn their points together, if all of them are right.
struct CaseGroup {
  std::string name;
  double points = 1;
  int64_t cases = 0;
  bool hidden = false;                 // its data never reaches a report
  std::vector<SizeValues> sizes = {};  // taken in turn by the cases; never empty
  bool draws = true;                   // or else it has only the edge inputs, which no seed changes
};

// The most that a program may spend of one of the oracle's counts.
struct Allowance {
  std::string count;  // "loads", "stores", "arithmetic" or "scratch_bytes"
  std::string param;  // the only one that is counted, unless empty
  uint64_t most;
};

struct Exercise {
  std::filesystem::path folder;
  std::string id = {};
  std::string title = {};
  std::string language;  // "uir", "c", "schedule", "answer" or "command"
  std::string statement = {};
  Source starter = {};
  Source solution = {};
  std::vector<std::string> hints = {};
  std::vector<Mistake> mistakes = {};

  // The rest does not apply to short answers.
  Source reference = {};  // the .uir that gives the params and results: solution, reference or program.uir
  std::vector<Source> uses = {};  // the files of functions that its programs may use, by their plain names
  std::vector<std::string> outputs = {};  // params that start as junk, and that a solution must overwrite
  std::vector<std::string> finite = {};   // inputs that never hold an infinity or a NaN
  std::map<std::string, std::pair<int64_t, int64_t>> values = {};  // the ranges of inputs' elements
  GivenInputs first_case = {};
  std::vector<GivenInputs> edge_cases = {};  // these may name sizes too
  std::vector<SizeValues> sizes = {};        // never empty; the budget is at the first
  std::vector<CaseGroup> groups = {};        // never empty
  int64_t max_steps = 0;                     // for each case
  std::vector<std::string> required = {};
  std::vector<std::string> forbidden = {};
  std::vector<Allowance> budget = {};
  double budget_points = 0;                    // if 0, a program that is over budget earns nothing
  double budget_slack = 1;                     // those points fall to none at this many times the budget
  int64_t cache_bytes = 0;                     // of the model that counts misses
  std::optional<SizeValues> leaderboard = {};  // the sizes at which right answers are timed
  double tolerance = 0;                        // if 0, floats are compared by their bits

  bool is_handout = false;       // so it has no solution, and its cases may be stored
  bool presumes_hidden = false;  // hidden cases are not run, and count as right; no manifest sets it

  std::string function = {};  // in C
  std::vector<std::string> arguments = {};
  bool for_gpu = false;  // a schedule

  // Of a command. Its solution and mistakes are whole folders, with the files of the exercises it builds on.
  std::string stage = {};    // one of stages/stage.h, or "builder"
  std::string project = {};  // exercises with the same one are answered by the same program
  std::vector<std::filesystem::path> built_on = {};
  std::vector<std::string> own_files = {};  // those of the solution that this exercise adds
  std::optional<Source> cpp_starter = {};   // if there is one in Python too
  std::vector<Source> programs = {};        // tried under every seed
  bool uses_library = false;
  Host host = {};  // no manifest sets it

  // Whether a handout of it could check anything.
  bool shows_points() const {
    return std::ranges::any_of(groups,
                               [](const CaseGroup& group) { return !group.hidden && group.points > 0; });
  }

  bool is_part_of_project() const { return !project.empty() && project != id; }
  bool is_stage() const { return language == "command" && stage != "builder"; }

  // Whether expected results come from a program that students must not see.
  bool has_secret_reference() const { return language == "uir" || language == "c" || stage == "builder"; }

  // The reference or a submission. It can use std and the files that are listed, and reads no other.
  Program parsed(const Source& program, Diagnostics& diagnostics) const;

  // Of a submission, with the dot: ".uir", ".c", ".sched" or ".txt". For a command, that of its starter.
  std::string extension() const {
    if (language == "command") return std::filesystem::path(starter.name).extension();
    return language == "schedule" ? ".sched" : language == "answer" ? ".txt" : "." + language;
  }
};

Exercise read_exercise(const std::filesystem::path& folder);

// Throws if it is a handout.
void require_whole(const Exercise& exercise);

// Letters, digits, _ and, after the first, -. So it is safe as the name of a file.
bool is_id(std::string_view name);

// The id that an exercise in this folder should have: the folder's own name, even if it is given as ".".
std::string id_of_folder(const std::filesystem::path& folder);

// The exercises in the subfolders of `library`, by id.
std::vector<Exercise> read_exercises(const std::filesystem::path& library);

// By its id in `library`, or by its folder.
Exercise find_exercise(const std::string& name, const std::filesystem::path& library);

}  // namespace uir
