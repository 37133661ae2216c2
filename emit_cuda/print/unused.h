// Takes out the variables that nothing reads, of which nvcc would warn.
//
// They are left by all that prints an access in another way than the program wrote it: a wide load needs one
// address of its sixteen, and an array in registers no thread's counters.
#pragma once

#include <string>

namespace uir::cuda {

// For emitted statements, one a line. No declaration among them may have an effect.
std::string without_unused_variables(const std::string& text);

// Whether the code, comments aside, has this identifier.
bool mentions(const std::string& text, const std::string& name);

}  // namespace uir::cuda
