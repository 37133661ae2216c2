// The names that C allows and CUDA does not.
#pragma once

#include "emit_c/printer.h"

namespace uir::cuda {

// Throws if the file's functions cannot be called this.
void check_function_name(const std::string& name);

// Renames the statements whose own names the emitted file, or CUDA, has a use for.
void avoid_taken_names(Printer& printer);

}  // namespace uir::cuda
