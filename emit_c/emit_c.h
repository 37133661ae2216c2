// Verified scalar loops to one self-contained C11 file.
#pragma once

#include <set>
#include <string>

#include "verifier/analysis.h"

namespace uir {

struct EmitOptions {
  std::string function = "kernel";

  // Use the program's own names, and add lines and intervals as comments.
  bool annotate = false;

  // The plain form prints each statement where it is placed and does nothing else. The tuned form also turns
  // vector loops into vector types, and uses signed arithmetic where intervals rule out wrapping.
  bool tuned = false;

  // Findings of the passes, for the tuned form.
  std::set<Id> written_before_read = {};  // allocs that need no zeroing
  std::set<Id> streamed = {};             // buffers whose stores should bypass the cache

  // Leave a mark of its statement in each line, for take_origin_marks.
  bool mark_origins = false;
};

// Whether every needed statement is one that emit_c prints; lowering makes any program so.
bool is_scalar_form(const Analysis& analysis);

std::string emit_c(const Analysis& analysis, const EmitOptions& options = {});

// A header, for C and C++, that declares the function.
std::string emit_c_header(const Analysis& analysis, const EmitOptions& options = {});

}  // namespace uir
