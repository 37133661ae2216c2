// Which statement each line of emitted code was printed for.
//
// Lines are inserted, dropped and spliced into templates after they are printed. So that its origin stays
// with a line through all that, it travels in the line as a mark, and the marks are taken out at the very
// end.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "uir/program.h"

namespace uir {

struct TracedText {
  std::string text;
  std::vector<Id> origins;  // one a line; None for a line of no statement
};

std::string origin_mark(Id statement);

// For what an emitter gives under EmitOptions::mark_origins.
TracedText take_origin_marks(std::string_view marked);

}  // namespace uir
