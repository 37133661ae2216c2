// Element-wise ops: the gradient times the slope, summed over the axes along which the operand was broadcast.
#include <numbers>

#include "passes/gradient/rules.h"
#include "uir/error.h"

namespace uir::autodiff {
namespace {

// A min or a max of two. The first wins a tie.
Term through_choice(Term first, Term y, bool is_first, Term g) {
  return is_first ? only_if(could_win(first, y), g) : unless(could_win(first, y), g);
}

Term through_extreme(Term y, size_t operand, Term g, bool for_each_tied) {
  return where(equal(y.operand(0), y.operand(1)), for_each_tied ? g : g * like(g, 0.5),
               through_choice(y.operand(0), y, operand == 0, g));
}

Term through_clamp(Term y, size_t operand, Term g) {
  const Term raised = compute(Op::Max, {y.operand(0), y.operand(1)});
  const Term share = through_choice(raised, y, operand < 2, g);
  return operand == 2 ? share : through_choice(y.operand(0), raised, operand == 0, share);
}

// The formulas give NaN for a base of 0, where the power does not change with one operand or the other.
Term through_power(Term y, size_t operand, Term g) {
  const Term base = y.operand(0);
  const Term exponent = y.operand(1);
  if (operand == 0)
    return scaled_by(
        g, unless(equal(exponent, like(y, 0)), exponent * compute(Op::Pow, {base, exponent - like(y, 1)})));
  const Term stays = equal(base, like(y, 0)) & compute(Op::CmpLe, {like(y, 0), exponent});
  return scaled_by(g, unless(stays, y * compute(Op::Log, {base})));
}

// Dividing by the longer side first keeps the squares from overflowing. The origin has slope 0.
Term through_angle(Term y, size_t operand, Term g) {
  const Term longer = compute(Op::Max, {compute(Op::Abs, {y.operand(0)}), compute(Op::Abs, {y.operand(1)})});
  const Term up = y.operand(0) / longer;
  const Term along = y.operand(1) / longer;
  const Term slope = (operand == 0 ? along : -up) / (up * up + along * along) / longer;
  return scaled_by(g, unless(equal(longer, like(y, 0)), slope));
}

Term times_slope(Term y, size_t operand, Term g, bool for_each_tied) {
  const Term x = y.operand(operand);
  switch (y->op) {
    case Op::Add: return g;
    case Op::Sub: return operand == 0 ? g : -g;
    case Op::Neg: return -g;
    case Op::Mul:
    case Op::Fma: return operand == 2 ? g : scaled_by(g, y.operand(1 - operand));
    case Op::Sin: return scaled_by(g, compute(Op::Cos, {x}));
    case Op::Cos: return -scaled_by(g, compute(Op::Sin, {x}));
    case Op::Div: return keeping_zeros(operand == 0 ? g / y.operand(1) : -(g / x * y), g);
    case Op::Sqrt: return keeping_zeros(g / (y + y), g);
    case Op::Exp: return scaled_by(g, y);
    case Op::Log: return keeping_zeros(g / x, g);
    case Op::Log1p: return keeping_zeros(g / (x + like(x, 1)), g);
    case Op::Expm1: return scaled_by(g, compute(Op::Exp, {x}));
    case Op::Tanh: return scaled_by(g, like(y, 1) - y * y);
    case Op::Erf: return scaled_by(g, compute(Op::Exp, {-(x * x)}) * like(x, 2 * std::numbers::inv_sqrtpi));
    case Op::Pow: return through_power(y, operand, g);
    case Op::Atan2: return through_angle(y, operand, g);

    case Op::Abs: return where(less(x, like(x, 0)), -g, unless(equal(x, like(x, 0)), g));
    case Op::Min:
    case Op::Max: return through_extreme(y, operand, g, for_each_tied);
    case Op::Clamp: return through_clamp(y, operand, g);
    case Op::Where: return operand == 1 ? only_if(y.operand(0), g) : unless(y.operand(0), g);
    case Op::Cast:
    case Op::Bitcast: return cast(g, x.dtype());  // a bitcast between floats changes nothing
    default: break;
  }
  if (!is_flat(y->op)) throw fault("{} has no derivative", name_of(y->op));
  return {};
}

}  // namespace

Term through_arithmetic(Term y, size_t operand, Term g, bool for_each_tied) {
  const Term share = times_slope(y, operand, g, for_each_tied);
  return share ? summed_to(share, y.operand(operand).shape()) : share;
}

Term summed_to(Term g, const Sizes& shape) {
  const size_t added = g.rank() - shape.size();
  Axes axes = axes_between(0, added);
  Sizes parts(g.shape().begin(), g.shape().begin() + static_cast<int64_t>(added));
  for (size_t axis = 0; axis < shape.size(); axis++) {
    const Size& extent = g.shape()[added + axis];
    const bool is_broadcast = shape[axis] != extent && shape[axis].now == 1;
    if (is_broadcast) axes.push_back(parts.size());
    parts.push_back(is_broadcast ? extent / shape[axis] : extent);
    if (is_broadcast && shape[axis] != 1) parts.push_back(shape[axis]);  // it may not be 1 under another -D
  }
  // If another -D makes an extent 1 that is not so now, the verifier rejects this reshape.
  return reshape(reduce(Op::Add, reshape(g, parts), axes), shape);
}

}  // namespace uir::autodiff
