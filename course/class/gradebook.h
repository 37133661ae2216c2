// What marking a class leaves: a CSV for the gradebook, and a report for each student.
#pragma once

#include "course/class/marking.h"

namespace uir {

// Writes gradebook.csv and reports/ in `folder`.
void write_gradebook(const std::filesystem::path& folder, const Roster& roster,
                     const std::vector<Exercise>& exercises, const ClassMarks& marked, uint64_t seed);

// A table with a line for each exercise.
std::string class_summary(const std::vector<Exercise>& exercises, const ClassMarks& marked);

}  // namespace uir
