// A cast and an fma must round once, and going by f32 would round twice. So the first step rounds to odd: of
// the two f32 around an inexact number, it takes the one whose last bit is 1. That one is never mistaken for
// a tie.
#include "passes/tree/halves.h"

namespace uir {
namespace {

// Of the exact sum of two f64, of which the second is tiny beside the first.
Expr odd_f32(Exprs& exprs, Expr high, Expr low) {
  const Expr zero = exprs.constant(DType::F64, 0);
  const Expr nearest = exprs.cast(DType::F32, high);
  const Expr lost = exprs.add(exprs.sub(high, exprs.cast(DType::F64, nearest)), low);
  const Expr inexact = exprs.apply(Op::CmpLt, {zero, exprs.apply(Op::Abs, {lost})});
  const Expr grew =
      exprs.apply(Op::Xor, {exprs.apply(Op::CmpLt, {lost, zero}), exprs.apply(Op::CmpLt, {high, zero})});
  const Expr toward_zero =
      exprs.sub(exprs.convert(Op::Bitcast, DType::U32, nearest), exprs.cast(DType::U32, grew));
  const Expr odd = exprs.convert(Op::Bitcast, DType::F32, exprs.apply(Op::Or, toward_zero, 1));
  return exprs.apply(Op::Where, {inexact, odd, nearest});
}

// An integer too large for an f64 is first rounded to an odd multiple of 2^11, which fits.
Expr odd_f64(Exprs& exprs, Expr value) {
  if (is_float(value->dtype) || bytes_of(value->dtype) < 8) return exprs.cast(DType::F64, value);
  const Expr low = exprs.apply(Op::And, value, 0x7ff);
  const Expr odd =
      exprs.apply(Op::Or, {exprs.sub(value, low), exprs.apply(Op::Shl, exprs.apply(Op::Min, low, 1), 11)});
  const Expr top = exprs.apply(Op::Shr, value, 52);  // 0 or -1 if it is small
  const Expr is_small = exprs.apply(Op::CmpEq, {top, exprs.apply(Op::Shr, top, 12)});
  return exprs.cast(DType::F64, exprs.apply(Op::Where, {is_small, value, odd}));
}

Expr odd_fma(Exprs& exprs, const std::vector<Expr>& operands) {
  const auto wide = [&](size_t k) { return exprs.cast(DType::F64, operands[k]); };
  const Expr product = exprs.apply(Op::Mul, {wide(0), wide(1)});  // exact
  const Expr sum = exprs.add(product, wide(2));
  const Expr from_c = exprs.sub(sum, product);
  return odd_f32(exprs, sum,
                 exprs.add(exprs.sub(product, exprs.sub(sum, from_c)), exprs.sub(wide(2), from_c)));
}

}  // namespace

Expr native(Exprs& exprs, Op op, DType result, std::vector<Expr> operands) {
  if (is_native(op, operands.back()->dtype, result))
    return is_conversion(op) ? exprs.convert(op, result, operands[0]) : exprs.apply(op, std::move(operands));
  if (op == Op::Cast && bytes_of(operands[0]->dtype) > 2)
    return exprs.cast(result, odd_f32(exprs, odd_f64(exprs, operands[0]), exprs.constant(DType::F64, 0)));
  for (Expr& operand : operands) operand = exprs.cast(DType::F32, operand);
  return exprs.cast(result, op == Op::Cast  ? operands[0]
                            : op == Op::Fma ? odd_fma(exprs, operands)
                                            : exprs.apply(op, std::move(operands)));
}

}  // namespace uir
