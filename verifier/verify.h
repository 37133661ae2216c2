// The verifier: proves that a program has one result and touches nothing outside its buffers.
#pragma once

#include "uir/diagnostic.h"
#include "verifier/analysis.h"

namespace uir {

// With warnings go the sizes at which each error happens, which take time to find.
enum class Warnings : uint8_t { Give, Skip };

// Runs every analysis and check, and reports each error that does not merely follow from another. If
// `diagnostics` then holds no error, the result may be run, lowered and emitted.
Analysis analyse(Program program, Diagnostics& diagnostics, Warnings warnings = Warnings::Give);

}  // namespace uir
