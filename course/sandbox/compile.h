// From a student's text to submission.so. A few lines are added after the text: they check the function's
// type, and wrap it in one that takes its arguments from a list.
#pragma once

#include "course/sandbox/runner.h"

namespace uir::sandbox {

struct Compiled {
  std::string rejection;
  std::vector<std::string> notes = {};
};

// For the runner's folder.
std::map<std::string, std::string> source_files(const Source& source, const CSignature& signature);

// `text`, with the name of the student's file for those in the runner's folder.
std::string with_own_name(std::string text, const std::string& name);

Compiled compile(Runner& runner, const Source& source, const CSignature& signature, const CLimits& limits);

// Says that the source does not define the function, and names any that is spelt nearly the same.
std::string missing_function_text(const Source& source, const CSignature& signature);

}  // namespace uir::sandbox
