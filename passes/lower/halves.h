// Arithmetic on halves, as arithmetic on f32 between conversions.
//
//   add a b   =>   cast (add (cast a dtype=f32) (cast b dtype=f32)) dtype=f16
#pragma once

#include "passes/tree/expr.h"

namespace uir {

// For an op that is not native.
Expr through_f32(Exprs& exprs, Op op, DType result, std::vector<Expr> operands);

}  // namespace uir
