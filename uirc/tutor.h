// The conversation that `uirc learn` holds in a terminal.
#pragma once

#include "course/learning/workspace.h"

namespace uir {

struct Course {
  std::vector<Lesson> lessons;
  std::filesystem::path exercises;
};

// A line for each lesson, with how much of it is done.
std::string course_overview(const Course& course, const LearnerProgress& progress);

// Resets the exercise, and says what has become of the work on it.
std::string reset_message(const Workspace& workspace, const Exercise& exercise);

// Teaches from `first` on, or else from where the learner left off, until they quit or the input ends.
void tutor(const Course& course, const Workspace& workspace, const Lesson* first);

}  // namespace uir
