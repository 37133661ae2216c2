// Verified scalar loops to one self-contained C11 file.
#pragma once

#include <string>

#include "verifier/analysis.h"

namespace uir {

struct EmitOptions {
  std::string function = "kernel";

  // Use the program's own names, and add lines and intervals as comments.
  bool annotate = false;

  // Leave a mark of its statement in each line, for take_origin_marks.
  bool mark_origins = false;

  // Add the time of each outermost loop to `double uir_line_ms[]`, at the number of its line.
  bool profile = false;
};

// The plain form prints each statement where it is placed, and does nothing else. A program that says `tuned`
// also gets vector types for its vector loops, and signed arithmetic where intervals rule out wrapping.
std::string emit_c(const Analysis& analysis, const EmitOptions& options = {});

// The last place in a profile.
uint32_t last_line_of(const Analysis& analysis);

// A header, for C and C++, that declares the function.
std::string emit_c_header(const Analysis& analysis, const EmitOptions& options = {});

}  // namespace uir
