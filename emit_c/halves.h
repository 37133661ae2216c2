// Conversions between f32 and the halves, which C holds as their bits. Each uses the machine's instruction if
// it has one.
#pragma once

#include "emit_c/code.h"
#include "uir/dtype.h"

namespace uir {

// The body of a function of `a`.
std::string half_cast_body(Prelude& prelude, DType from, DType to);

// Defines UIR_WIDEN_F16 and UIR_NARROW_F16, which declare a vector of eight lanes from another.
std::string eight_halves_macros();

}  // namespace uir
