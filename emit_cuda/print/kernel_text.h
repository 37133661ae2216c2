// The three definitions that a kernel has: its launch traits, its tile function and its __global__ function.
#pragma once

#include "emit_cuda/print/tile_printer.h"

namespace uir::cuda {

std::string kernel_text(TilePrinter& printer, const PlannedKernel& planned, size_t number);

// What the host passes to it, in order.
std::vector<std::string> kernel_arguments(TilePrinter& printer, const PlannedKernel& planned);

// `tiles` or `grid`, which are functions of the free sizes if there are any.
std::string trait_text(const TilePrinter& printer, size_t number, std::string_view trait);

// The free sizes, as parameters or as arguments.
std::string sizes_text(const TilePrinter& printer, std::string_view type);

}  // namespace uir::cuda
