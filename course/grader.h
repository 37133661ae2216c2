// Marks a submission by comparing its results with the reference solution's, bit for bit.
#pragma once

#include <optional>

#include "course/cases.h"

namespace uir {

// The simplest case found that the submission gets wrong.
struct Counterexample {
  std::vector<std::string> names;  // of the slots
  std::vector<bool> is_output;
  Case before;
  size_t slot;  // the first that differs
  Tensor wanted;
  Tensor got;
  int64_t position;  // of its first element that differs
};

struct Grade {
  enum class Outcome : uint8_t { Passed, Rejected, WrongParams, Stopped, WrongResult };

  std::string exercise;
  uint64_t seed;
  int64_t cases;
  int64_t cases_passed = 0;
  Outcome outcome = Outcome::Passed;
  std::string message = {};
  std::vector<Diagnostic> diagnostics = {};  // the verifier's, warnings included
  std::optional<Counterexample> counterexample = {};
  std::vector<std::string> hints = {};

  bool passed() const { return outcome == Outcome::Passed; }
  double score() const { return passed() ? 1 : 0; }
};

// Throws if the exercise itself is faulty, which is never a pass and never the student's zero.
Grade grade(const Exercise& exercise, const Source& submission, uint64_t seed);

// What is wrong with an exercise: nothing, if its solution passes with no warning, its starter fails, and
// each typical mistake fails with its own hint.
std::vector<std::string> flaws_of(const Exercise& exercise);

}  // namespace uir
