// Reverse-mode gradients. docs/gradients.md has the params of the result, and the rules.
//
//   raise.cpp    rewrites loop nests as tensor statements, where their order does not matter
//   sweeps.cpp   runs the program forwards and backwards, with activity.h to say what needs a gradient
//   *_rules.cpp  have each op's derivative
//   sketch.h     is what all of them write to
#pragma once

#include <stdexcept>

#include "uir/diagnostic.h"
#include "verifier/analysis.h"

namespace uir {

// A statement that cannot be differentiated.
struct GradientError : std::runtime_error {
  GradientError(Span where, const std::string& message, std::vector<std::string> notes)
      : std::runtime_error(message),
        diagnostic{.code = Code::Gradient, .where = where, .message = message, .notes = std::move(notes)} {}

  Diagnostic diagnostic;
};

// The result has been verified. Throws an input error for a name that is no param's.
// `with_results` has it also store what the program itself stores.
Program gradient_of(const Analysis& analysis, const std::vector<std::string>& with_respect_to,
                    bool with_results = false);

}  // namespace uir
