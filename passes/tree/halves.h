// Arithmetic on halves, as arithmetic on f32 between conversions.
//
//   add a b   =>   cast (add (cast a dtype=f32) (cast b dtype=f32)) dtype=f16
#pragma once

#include "passes/tree/expr.h"

namespace uir {

// Any arithmetic op, as ones that machines have.
Expr native(Exprs& exprs, Op op, DType result, std::vector<Expr> operands);

}  // namespace uir
