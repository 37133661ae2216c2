#include "tools/lsp/op_help.h"

#include <fmt/core.h>

namespace uir::lsp {
namespace {

std::string_view summary_of(Op op) {
  switch (op) {
    case Op::Invalid:
    case Op::Literal: break;
    case Op::Param: return "A view of one of the caller's buffers. Slots run from 0, with no gaps.";
    case Op::Alloc:
      return "A view of zero-filled scratch, new in each iteration of the range if one is given.";
    case Op::Const: return "A named literal, or a nest of lists of literals.";
    case Op::Size: return "An i32 constant that -D or an input's shape may set. N is its default.";
    case Op::Range: return "Opens a loop, and is its i32 counter from 0 to N-1.";
    case Op::End: return "Closes the loop of the range, whose body is the effect.";
    case Op::Load: return "A copy of what the view holds when the load runs.";
    case Op::Store: return "Writes the value to the view, where the gate is true.";
    case Op::After: return "The same view, as it is after each effect or inside each range.";
    case Op::Group: return "Several effects as one.";
    case Op::Add: return "a + b. Integers wrap.";
    case Op::Sub: return "a - b. Integers wrap.";
    case Op::Mul: return "a times b. Integers wrap.";
    case Op::Neg: return "Minus a. Integers wrap.";
    case Op::Abs: return "The magnitude of a. The lowest signed integer stays as it is.";
    case Op::Div: return "a / b. An integer quotient is truncated, and is 0 if b is 0.";
    case Op::Mod: return "The remainder of a / b, signed like a. If b is 0 it is a.";
    case Op::Min: return "The lesser of a and b, or NaN if either is.";
    case Op::Max: return "The greater of a and b, or NaN if either is.";
    case Op::Clamp: return "min (max v lo) hi.";
    case Op::And: return "Bitwise or logical and.";
    case Op::Or: return "Bitwise or logical or.";
    case Op::Xor: return "Bitwise or logical exclusive or.";
    case Op::Not: return "Bitwise or logical not.";
    case Op::Shl: return "a shifted left, by the count modulo its width.";
    case Op::Shr: return "a shifted right, by the count modulo its width. A signed dtype keeps its sign.";
    case Op::CmpLt: return "Whether a is less than b. For greater, exchange the operands.";
    case Op::CmpLe: return "Whether a is at most b. For at least, exchange the operands.";
    case Op::CmpEq: return "Whether a equals b. A NaN equals nothing.";
    case Op::CmpNe: return "Whether a differs from b. A NaN differs from everything.";
    case Op::Where: return "a where the condition is true, and b elsewhere. Its interval holds both.";
    case Op::Fma: return "a times b plus c, rounded once.";
    case Op::Sqrt: return "The square root, correctly rounded.";
    case Op::Floor: return "Rounds down to a whole float.";
    case Op::Trunc: return "Rounds toward zero to a whole float.";
    case Op::Round: return "Rounds to the nearest whole float, and halves to the even one.";
    case Op::Exp: return "e to the power a, within 2 ulp.";
    case Op::Log: return "The natural logarithm, within 2 ulp.";
    case Op::Sin: return "The sine of a in radians, within 2 ulp.";
    case Op::Cos: return "The cosine of a in radians, within 2 ulp.";
    case Op::Cast:
      return "Converts to T. Integer to integer wraps; float to integer truncates and saturates.";
    case Op::Bitcast: return "The same bits, read as a dtype of the same width.";
    case Op::Shrink:
      return "The block of this shape at one offset an axis. An empty shape takes one element.";
    case Op::Reshape: return "The same elements in row-major order, in a new shape.";
    case Op::Permute: return "Reorders the axes. The list gives the source's axis for each of the result's.";
    case Op::Flip: return "Reverses the listed axes.";
    case Op::Expand: return "Broadcasts to the shape.";
    case Op::Pad: return "Adds a border before and after each axis.";
    case Op::Window:
      return "Every window of this shape along the trailing axes. The window's own axes go last.";
    case Op::Concat: return "Joins the sources end to end along the axis.";
    case Op::Gather: return "Looks up elements, by one index an axis, or by one index along the given axis.";
    case Op::Iota: return "Each element's index along the axis, as an i32.";
    case Op::Scatter: return "Folds each value into the element that its indices name, from O's identity.";
    case Op::Reduce: return "Folds the listed axes away, in row-major order.";
    case Op::Scan: return "The inclusive running fold along the axis.";
  }
  return "";
}

}  // namespace

std::string usage_of(Op op) { return fmt::format("{} {}", name_of(op), info(op).usage); }

std::string meaning_of(Op op) {
  if (info(op).domain == Domain::Any) return std::string(summary_of(op));
  return fmt::format("{} It takes {}.", summary_of(op), name_of(info(op).domain));
}

}  // namespace uir::lsp
