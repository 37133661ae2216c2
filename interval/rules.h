// The interval rule of each op. The rules are part of the language, and students apply them by hand, so a
// tighter rule is as wrong as a looser one.
#pragma once

#include <span>

#include "interval/interval.h"
#include "uir/op.h"

namespace uir {

struct Derived {
  Interval interval;
  bool may_wrap = false;  // the result left its dtype's range, and so became all of it
};

// For an arithmetic op. `operand` is the dtype of its last operand.
Derived derive(Op op, DType operand, DType result, std::span<const Interval> operands);

// For the counter of a loop with this bound.
constexpr Interval counter_interval(Interval bound) { return {0, std::max<Wide>(bound.hi, 1) - 1}; }

// For `count` elements folded by a reduce or a scan.
Derived derive_fold(Op fold, DType dtype, Interval elements, int64_t count);

}  // namespace uir
