// A vector loop as one pass through its body, with an iteration in each lane.
#pragma once

#include "emit_c/printer.h"

namespace uir {

// Prints nothing and gives false unless the loop is of kind vector, its bound is a static power of two up to
// 64, and its inner loops run equally often in all lanes.
bool print_vector_loop(Printer& printer, Id range);

}  // namespace uir
