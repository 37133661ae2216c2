// Takes out the variables that nothing reads, of which nvcc would warn.
//
// They are left by all that prints an access in another way than the program wrote it: a wide load needs one
// address of its sixteen, and an array in registers no thread's counters.
#pragma once

#include <string>

namespace uir::cuda {

// For emitted statements, one a line. No declaration among them may have an effect.
std::string without_unused_variables(const std::string& text);

// A function's parameter: its name, which is put in a comment if the body does not use it.
std::string parameter_name(const std::string& body, const std::string& name);

}  // namespace uir::cuda
