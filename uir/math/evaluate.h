// What each arithmetic op means. The oracle, the interval rules and the constant folder all ask here, so
// they cannot disagree.
#pragma once

#include <cstddef>

#include "uir/op.h"

namespace uir {

// Applies one op to `count` elements: out[k] = op(a[k], b[k], c[k]). Operands that the op does not have
// are not read.
using Kernel = void (*)(Word* out, const Word* a, const Word* b, const Word* c, size_t count);

// `operand` is the dtype of the op's last operand. It differs from `result` for comparisons and casts.
Kernel kernel_for(Op op, DType operand, DType result);

inline Word evaluate(Op op, DType operand, DType result, Word a, Word b = 0, Word c = 0) {
  Word out = 0;
  kernel_for(op, operand, result)(&out, &a, &b, &c, 1);
  return out;
}

// Where a reduce, a scan or a scatter starts, or a partial result of a loop that folds.
Word identity_of(Op fold, DType dtype);

}  // namespace uir
