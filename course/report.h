// A grade, for a student and for a script.
#pragma once

#include "course/grader.h"

namespace uir {

// Sentences and inputs are wrapped to `width` columns, unless that is 0.
std::string report_text(const Grade& grade, const Source& submission, bool colour, size_t width = 0);
std::string report_json(const Grade& grade);

}  // namespace uir
