// The C names of a program's statements.
#pragma once

#include <string>

#include "verifier/analysis.h"

namespace uir {

// Numbers count lines in running order: first the params by slot, then each distinct constant, then every
// other statement but `end` and `group`. With `own`, a statement keeps its name where C allows that.
IdMap<std::string> c_names(const Analysis& analysis, bool own);

// Whether a function of this name can stand in the emitted file.
bool is_free_c_name(const std::string& name);

}  // namespace uir
