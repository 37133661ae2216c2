// Accumulates and masked accesses, as calls of small functions on unsigned bits.
#pragma once

#include "emit_c/code.h"
#include "verifier/analysis.h"

namespace uir {

// The statement for a store that does not overwrite its word. `mask` is empty if it has none.
std::string update_text(Prelude& prelude, const Analysis& analysis, Id store, bool is_atomic,
                        const std::string& element, const std::string& value, const std::string& mask);

// An integer that other threads may be changing.
std::string atomic_load_text(Prelude& prelude, DType dtype, const std::string& element);

}  // namespace uir
