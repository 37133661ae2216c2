// The three definitions that a kernel has: its launch traits, its tile function and its __global__ function.
#pragma once

#include "emit_cuda/print/tile_printer.h"

namespace uir::cuda {

std::string kernel_text(TilePrinter& printer, const PlannedKernel& planned, size_t number);

// What the host passes to it, in order.
std::vector<std::string> kernel_arguments(const TilePrinter& printer, const PlannedKernel& planned);

}  // namespace uir::cuda
