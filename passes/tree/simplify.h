// The simplifier. It rewrites integers and bools only: no algebra of real numbers is true of floats.
#pragma once

#include "passes/tree/expr.h"

namespace uir {

// Something simpler than the op on these operands, which are simplified already; null if there is nothing.
Expr simplify(Exprs& exprs, Op op, const std::vector<Expr>& operands);

// Whether it is a cast of an integer that leaves the number as it is.
bool keeps_value(Expr expr);

}  // namespace uir
