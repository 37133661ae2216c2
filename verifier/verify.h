// The verifier: proves that a program has one result and touches nothing outside its buffers.
#pragma once

#include "uir/text/diagnostic.h"
#include "verifier/analysis.h"

namespace uir {

// Runs every analysis and check, and reports each error that does not merely follow from another. If
// `diagnostics` then holds no error, the result may be run, lowered and emitted.
Analysis analyse(Program program, Diagnostics& diagnostics);

}  // namespace uir
