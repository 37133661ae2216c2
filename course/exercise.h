// An exercise, as read from its folder. docs/exercises.md describes the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "uir/text/diagnostic.h"

namespace uir {

inline constexpr int64_t kExerciseVersion = 1;

// A typical wrong answer, and what to tell a student whose program behaves like it.
struct Mistake {
  Source program;
  std::string hint;
};

struct Exercise {
  std::filesystem::path folder;
  std::string id;
  std::string title;
  std::string language;
  std::string statement;
  Source starter;
  Source solution;  // its params are the exercise's, and its results the expected ones
  std::vector<std::string> hints;
  std::vector<Mistake> mistakes;

  std::vector<std::string> outputs;  // params that start as junk, and that a solution must overwrite
  std::vector<std::string> finite;   // inputs that never hold an infinity or a NaN
  int64_t cases;
  int64_t max_steps;  // for each case
};

Exercise read_exercise(const std::filesystem::path& folder);

// The exercises in the subfolders of `library`, by id.
std::vector<Exercise> read_exercises(const std::filesystem::path& library);

// By its id in `library`, or by its folder.
Exercise find_exercise(const std::string& name, const std::filesystem::path& library);

}  // namespace uir
