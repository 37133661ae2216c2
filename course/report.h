// A grade, for a student and for a script.
#pragma once

#include "course/grader.h"

namespace uir {

std::string report_text(const Grade& grade, const Source& submission, bool colour);
std::string report_json(const Grade& grade);

}  // namespace uir
