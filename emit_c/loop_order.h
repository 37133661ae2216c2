// Keeps the C compiler from changing the order of iterations that may store to one element.
#pragma once

#include "emit_c/printer.h"

namespace uir {

// Prints what must stand before the loop's `for`, if anything must.
void keep_in_order(Printer& printer, Id loop);

}  // namespace uir
