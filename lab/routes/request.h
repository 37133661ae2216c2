// Reads the fields that several routes share. Nothing in a request is ever taken as a path.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "course/exercise.h"
#include "course/learning/lesson.h"
#include "data/bound_program.h"
#include "formats/json.h"
#include "passes/schedule/schedule.h"
#include "uir/tensor.h"
#include "verifier/analysis.h"
#include "verifier/rejected.h"

namespace uir::serve {

// The most that the oracle may take for one request.
inline constexpr uint64_t kMostSteps = 50'000'000;

// Throws if the field is not a string, or if it is missing and has no fallback.
std::string text_field(const Json& request, const std::string& name);
std::string text_field(const Json& request, const std::string& name, const std::string& fallback);

// The course's exercise whose id is the field `exercise`.
Exercise requested_exercise(const Json& request);

// Read once in a process.
const std::vector<Lesson>& course_lessons();

// The lesson whose id or number is the field `lesson`.
Lesson requested_lesson(const Json& request);

// The field `question`, which must be the place of one of the lesson's.
size_t requested_question(const Json& request, const Lesson& lesson);

// Throws Rejected if a line cannot be read.
Schedule schedule_from(const std::string& text);

// "-O" stands for the automatic schedule, which depends on the program and its sizes.
std::string written_out(const std::string& schedule, const Analysis& analysis);

// The same each time. The params that the program stores to hold zeros.
std::vector<Tensor> random_inputs(const Analysis& analysis);

// The value of each of a program's sizes, in the form of the field `sizes`.
Json sizes_json(const Analysis& analysis);

// The request's `source`, verified with its `sizes` ({"n": 6}) and its `inputs` ({"x": "[1, 2]"}).
// It may use only std. Throws Rejected if it has errors.
BoundProgram requested_program(const Json& request);

}  // namespace uir::serve
