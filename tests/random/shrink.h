// Makes a failing trial small.
#pragma once

#include "tests/random/trial.h"

namespace uir::testing {

// Drops directives and statements, bypasses values and lowers numbers, for as long as the program is still
// accepted and `still_fails`.
Trial shrunk(Trial trial, const std::function<bool(const Trial&)>& still_fails);

}  // namespace uir::testing
