// The op table: each op's name, operands, attributes and summary, declared once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "uir/dtype.h"

namespace uir {

enum class Attr : uint8_t {
  Slot,
  DType,
  Shape,
  Kind,
  Axes,
  Axis,
  Before,
  After,
  Mode,
  Value,
  Stride,
  Dilation,
  Op,
  Keep,
  Zeroed,
  Stream,
  Threads,
  Like,
  Wide,
  Min,
  Max,
  Multiple,
  Strided,
  At,
  Bits,
  Scale,
  Signed,
  Mask,
  Blocks,
};

enum class AttrForm : uint8_t { Integer, Integers, Lists, Word, Constant, Tensor };

struct AttrInfo {
  std::string_view name;
  AttrForm form;
  std::span<const std::string_view> words = {};  // the choices of a Word, in the order of its enum
};

enum class LoopKind : uint8_t { Serial, Unroll, Vector, Parallel, Block, Thread };
enum class PadMode : uint8_t { Constant, Edge, Reflect, Wrap };

// The dtypes that an op takes.
enum class Domain : uint8_t { Any, Numbers, Integers, Floats, Logical };

// What becomes of a float result.
enum class Rounding : uint8_t {
  None,     // it is exact, or that depends on an attribute
  Nearest,  // it is a float near the true value
  Whole,    // it is a whole number, so the op has no slope
};

enum class OpClass : uint8_t {
  Internal,     // has no spelling of its own
  Declaration,  // has no operand that it reads
  Structure,    // loops, memory and effects
  Elementwise,  // arithmetic: the result has the operands' dtype, unless a cast says otherwise
  Comparison,   // arithmetic that gives a bool
  Movement,     // each element of the result is an element of a source, or a constant
  Fold,         // reduce, scan, scatter
};

// clang-format off
// A usage line is both the help that an error shows and the rule that the parser applies: a part in
// brackets is optional, and a part with dots may repeat.
#define UIR_OPS(X) \
  X(Invalid, "",        Internal,    Any,      None,    "", "") \
  X(Literal, "",        Internal,    Any,      None,    "", "") \
  X(Param,   "param",   Declaration, Any,      None,    "slot=S dtype=T shape=[..] [strided=[..]] [blocks=[[..]]] [stream=true]", \
    "A view of one of the caller's buffers. Slots run from 0, with no gaps.") \
  X(Alloc,   "alloc",   Declaration, Any,      None,    "[%range] dtype=T shape=[..] [like=%t] [blocks=[[..]]] [zeroed=false]", \
    "A view of zero-filled scratch, new in each iteration of the range if one is given.") \
  X(Const,   "const",   Declaration, Any,      None,    "V [dtype=T] [like=%t]", \
    "A named literal, or a nest of lists of literals.") \
  X(Size,    "size",    Declaration, Any,      None,    "N [min=A] [max=B] [multiple=M]", \
    "An i32 that -D or an input's shape may set, and N otherwise. With max= it is an argument of the function.") \
  X(Free,    "size",    Internal,    Any,      None,    "N [min=A] max=B [multiple=M]", "") \
  X(Extent,  "extent",  Declaration, Any,      None,    "%t [axis=A] [axes=[..]]", \
    "The extent of an axis, or the product of several, as an i32. It reads no element.") \
  X(Tuned,   "tuned",   Declaration, Any,      None,    "", \
    "Has the emitters write for speed, as they do under -O. It changes no result.") \
  X(Range,   "range",   Structure,   Any,      None,    "N [kind=K] [threads=T]", \
    "Opens a loop, and is its i32 counter from 0 to N-1.") \
  X(End,     "end",     Structure,   Any,      None,    "%effect %range", \
    "Closes the loop of the range, whose body is the effect.") \
  X(Load,    "load",    Structure,   Any,      None,    "%view [mask=M]", \
    "A copy of what the view holds when the load runs.") \
  X(Store,   "store",   Structure,   Any,      None,    "%view value [gate] [mask=M]", \
    "Writes the value to the view, where the gate is true.") \
  X(Accumulate, "accumulate", Structure, Any,   None,    "%view value [gate] op=O [mask=M] [signed=true]", \
    "Folds the value into what the view holds. Parallel iterations may do so at once, if order cannot matter.") \
  X(Deactivate, "deactivate", Structure, Any,   None,    "%view", \
    "Stores zeros, and gives back the leaves of a sparse buffer that the view covers whole.") \
  X(Active,  "active",  Structure,   Any,      None,    "%buffer [kind=K] [threads=T]", \
    "Opens a loop over the leaves that are active now, in row-major order.") \
  X(Leaves,  "leaves",  Structure,   Any,      None,    "%buffer", \
    "Lists the leaves that are active now, and is their number. A range of it is what active means.") \
  X(Origin,  "origin",  Structure,   Any,      None,    "%leaf [%leaves] axis=A", \
    "Where along the axis a leaf starts: that of an active loop, or the one at an index in a list.") \
  X(Lookup,  "lookup",  Structure,   Any,      None,    "%buffer index...", \
    "One leaf of a sparse buffer, to load from. The indices count leaves.") \
  X(Activate, "activate", Structure, Any,      None,    "%buffer index...", \
    "One leaf of a sparse buffer, which the first store to it makes active.") \
  X(After,   "after",   Structure,   Any,      None,    "%view dep...", \
    "The same view, as it is after each effect or inside each range.") \
  X(Group,   "group",   Structure,   Any,      None,    "%effect...", \
    "Several effects as one.") \
  X(Add,     "add",     Elementwise, Numbers,  Nearest, "a b", \
    "a + b. Integers wrap.") \
  X(Sub,     "sub",     Elementwise, Numbers,  Nearest, "a b", \
    "a - b. Integers wrap.") \
  X(Mul,     "mul",     Elementwise, Numbers,  Nearest, "a b", \
    "a times b. Integers wrap.") \
  X(Neg,     "neg",     Elementwise, Numbers,  None,    "a", \
    "Minus a. Integers wrap.") \
  X(Abs,     "abs",     Elementwise, Numbers,  None,    "a", \
    "The magnitude of a. The lowest signed integer stays as it is.") \
  X(Div,     "div",     Elementwise, Numbers,  Nearest, "a b", \
    "a / b. An integer quotient is truncated, and is 0 if b is 0.") \
  X(Mod,     "mod",     Elementwise, Integers, None,    "a b", \
    "The remainder of a / b, signed like a. If b is 0 it is a.") \
  X(Min,     "min",     Elementwise, Numbers,  None,    "a b", \
    "The lesser of a and b, or NaN if either is.") \
  X(Max,     "max",     Elementwise, Numbers,  None,    "a b", \
    "The greater of a and b, or NaN if either is.") \
  X(Clamp,   "clamp",   Elementwise, Numbers,  None,    "v lo hi", \
    "min (max v lo) hi.") \
  X(And,     "and",     Elementwise, Logical,  None,    "a b", \
    "Bitwise or logical and.") \
  X(Or,      "or",      Elementwise, Logical,  None,    "a b", \
    "Bitwise or logical or.") \
  X(Xor,     "xor",     Elementwise, Logical,  None,    "a b", \
    "Bitwise or logical exclusive or.") \
  X(Not,     "not",     Elementwise, Logical,  None,    "a", \
    "Bitwise or logical not.") \
  X(Shl,     "shl",     Elementwise, Integers, None,    "a count", \
    "a shifted left, by the count modulo its width.") \
  X(Shr,     "shr",     Elementwise, Integers, None,    "a count", \
    "a shifted right, by the count modulo its width. A signed dtype keeps its sign.") \
  X(CmpLt,   "cmplt",   Comparison,  Any,      None,    "a b", \
    "Whether a is less than b. For greater, exchange the operands.") \
  X(CmpLe,   "cmple",   Comparison,  Any,      None,    "a b", \
    "Whether a is at most b. For at least, exchange the operands.") \
  X(CmpEq,   "cmpeq",   Comparison,  Any,      None,    "a b", \
    "Whether a equals b. A NaN equals nothing.") \
  X(CmpNe,   "cmpne",   Comparison,  Any,      None,    "a b", \
    "Whether a differs from b. A NaN differs from everything.") \
  X(Where,   "where",   Elementwise, Any,      None,    "%cond a b", \
    "a where the condition is true, and b elsewhere. Its interval holds both.") \
  X(Fma,     "fma",     Elementwise, Floats,   Nearest, "a b c", \
    "a times b plus c, rounded once.") \
  X(Sqrt,    "sqrt",    Elementwise, Floats,   Nearest, "a", \
    "The square root, correctly rounded.") \
  X(Floor,   "floor",   Elementwise, Floats,   Whole,   "a", \
    "Rounds down to a whole float.") \
  X(Ceil,    "ceil",    Elementwise, Floats,   Whole,   "a", \
    "Rounds up to a whole float.") \
  X(Trunc,   "trunc",   Elementwise, Floats,   Whole,   "a", \
    "Rounds toward zero to a whole float.") \
  X(Round,   "round",   Elementwise, Floats,   Whole,   "a", \
    "Rounds to the nearest whole float, and halves to the even one.") \
  X(Exp,     "exp",     Elementwise, Floats,   Nearest, "a", \
    "e to the power a, within 2 ulp.") \
  X(Log,     "log",     Elementwise, Floats,   Nearest, "a", \
    "The natural logarithm, within 2 ulp.") \
  X(Sin,     "sin",     Elementwise, Floats,   Nearest, "a", \
    "The sine of a in radians, within 2 ulp.") \
  X(Cos,     "cos",     Elementwise, Floats,   Nearest, "a", \
    "The cosine of a in radians, within 2 ulp.") \
  X(Tanh,    "tanh",    Elementwise, Floats,   Nearest, "a", \
    "The hyperbolic tangent, within 2 ulp.") \
  X(Erf,     "erf",     Elementwise, Floats,   Nearest, "a", \
    "The error function, within 2 ulp.") \
  X(Log1p,   "log1p",   Elementwise, Floats,   Nearest, "a", \
    "The logarithm of 1 + a, within 2 ulp even near 0.") \
  X(Expm1,   "expm1",   Elementwise, Floats,   Nearest, "a", \
    "e to the power a, less 1, within 2 ulp even near 0.") \
  X(Pow,     "pow",     Elementwise, Floats,   Nearest, "a b", \
    "a to the power b, within 2 ulp.") \
  X(Atan2,   "atan2",   Elementwise, Floats,   Nearest, "y x", \
    "The angle of the point (x, y), from -pi to pi, within 2 ulp.") \
  X(Detach,  "detach",  Elementwise, Floats,   None,    "a", \
    "a itself. No gradient passes through it.") \
  X(Cast,    "cast",    Elementwise, Any,      None,    "%v dtype=T [like=%t] [wide=true]", \
    "Converts to T. Integer to integer wraps; float to integer truncates and saturates.") \
  X(Bitcast, "bitcast", Elementwise, Numbers,  None,    "%v dtype=T", \
    "The same bits, read as a dtype of the same width.") \
  X(Shrink,  "shrink",  Movement,    Any,      None,    "%src [offset...] shape=[..]", \
    "The block of this shape at one offset an axis. An empty shape takes one element.") \
  X(Reshape, "reshape", Movement,    Any,      None,    "%t shape=[..] [like=%t]", \
    "The same elements in row-major order, in a new shape.") \
  X(Permute, "permute", Movement,    Any,      None,    "%t axes=[..]", \
    "Reorders the axes. The list gives the source's axis for each of the result's.") \
  X(Flip,    "flip",    Movement,    Any,      None,    "%t axes=[..]", \
    "Reverses the listed axes.") \
  X(Field,   "field",   Movement,    Any,      None,    "%t at=A bits=B [dtype=T] [scale=S] [signed=false]", \
    "Those bits of each integer, counted from the lowest. With a float dtype they are fixed point.") \
  X(Unpack,  "unpack",  Movement,    Any,      None,    "%t bits=B [dtype=T] [scale=S] [signed=false]", \
    "Each integer along the last axis as several, lowest bits first.") \
  X(Expand,  "expand",  Movement,    Any,      None,    "%t shape=[..] [like=%t]", \
    "Broadcasts to the shape.") \
  X(Pad,     "pad",     Movement,    Any,      None,    "%t before=[..] after=[..] [mode=M] [value=V]", \
    "Adds a border before and after each axis.") \
  X(Window,  "window",  Movement,    Any,      None,    "%t shape=[..] [stride=[..]] [dilation=[..]]", \
    "Every window of this shape along the trailing axes. The window's own axes go last.") \
  X(Concat,  "concat",  Movement,    Any,      None,    "%t... axis=A", \
    "Joins the sources end to end along the axis.") \
  X(Gather,  "gather",  Movement,    Any,      None,    "%t [index...] [axis=A]", \
    "Looks up elements, by one index an axis, or by one index along the given axis.") \
  X(Iota,    "iota",    Declaration, Any,      None,    "shape=[..] [like=%t] axis=A", \
    "Each element's index along the axis, as an i32.") \
  X(Scatter, "scatter", Fold,        Any,      None,    "[index...] value shape=[..] [like=%t] op=O", \
    "Folds each value into the element that its indices name, from O's identity.") \
  X(Reduce,  "reduce",  Fold,        Any,      None,    "%t op=O axes=[..] [keep=true]", \
    "Folds the listed axes away, in row-major order.") \
  X(Scan,    "scan",    Fold,        Any,      None,    "%t op=O axis=A", \
    "The inclusive running fold along the axis.")

enum class Op : uint8_t {
#define UIR_ENUMERATOR(op, ...) op,
  UIR_OPS(UIR_ENUMERATOR)
#undef UIR_ENUMERATOR
};
// clang-format on

// The choices of `op=`, in the order of their words.
inline constexpr std::array<Op, 6> kFoldOps = {Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or};

struct OpInfo {
  Op op;
  std::string_view name;
  OpClass op_class;
  Domain domain;
  Rounding rounding;
  std::string_view usage;
  std::string_view summary;

  // Read from the usage line.
  size_t min_operands = 0;
  size_t max_operands = 0;
  uint32_t allowed = 0;  // one bit an Attr
  uint32_t required = 0;

  bool allows(Attr key) const { return (allowed >> static_cast<unsigned>(key) & 1) != 0; }
  bool needs(Attr key) const { return (required >> static_cast<unsigned>(key) & 1) != 0; }
};

std::span<const OpInfo> all_ops();
std::span<const AttrInfo> all_attrs();
std::optional<Op> op_named(std::string_view name);
std::optional<Attr> attr_named(std::string_view name);

inline const OpInfo& info(Op op) { return all_ops()[static_cast<size_t>(op)]; }
inline const AttrInfo& info(Attr key) { return all_attrs()[static_cast<size_t>(key)]; }
inline std::string_view name_of(Op op) { return info(op).name; }
inline std::string_view name_of(LoopKind kind) { return info(Attr::Kind).words[static_cast<size_t>(kind)]; }

inline bool is_comparison(Op op) { return info(op).op_class == OpClass::Comparison; }
inline bool is_arithmetic(Op op) { return info(op).op_class == OpClass::Elementwise || is_comparison(op); }
constexpr bool is_constant(Op op) { return op == Op::Literal || op == Op::Const || op == Op::Size; }
constexpr bool is_conversion(Op op) { return op == Op::Cast || op == Op::Bitcast; }
constexpr bool is_size(Op op) { return op == Op::Size || op == Op::Free; }
constexpr bool is_buffer(Op op) { return op == Op::Param || op == Op::Alloc; }
constexpr bool is_packing(Op op) { return op == Op::Field || op == Op::Unpack; }
constexpr bool is_leaf(Op op) { return op == Op::Lookup || op == Op::Activate; }
constexpr bool reads_buffer(Op op) { return op == Op::Load || op == Op::Leaves; }
constexpr bool is_effect(Op op) { return op == Op::Store || op == Op::End || op == Op::Group; }

// Whether machines have the arithmetic op. They only move halves, and convert them to and from f32.
constexpr bool is_native(Op op, DType operand, DType result) {
  return !(is_half(operand) || is_half(result)) || op == Op::Where || op == Op::Bitcast ||
         (op == Op::Cast && (operand == DType::F32 || result == DType::F32));
}

// Whether a fold gives the same bits in any order.
constexpr bool commutes(Op fold, DType dtype) {
  return !is_float(dtype) || fold == Op::Min || fold == Op::Max;
}

// Whether no gradient passes through the op.
inline bool is_flat(Op op) { return info(op).rounding == Rounding::Whole || op == Op::Detach; }

// Whether a statement belongs in its program even if nothing uses it.
constexpr bool is_root(Op op) {
  return is_effect(op) || op == Op::Param || op == Op::Free || op == Op::Tuned;
}

// Whether the verifier must prove the iterations of such a loop independent.
constexpr bool is_concurrent(LoopKind kind) { return kind != LoopKind::Serial && kind != LoopKind::Unroll; }

// Whether such a loop may say how many threads a block has.
constexpr bool has_block_size(LoopKind kind) { return kind == LoopKind::Block || kind == LoopKind::Parallel; }

// "clamp v lo hi"
std::string usage_of(Op op);

// The summary, and the dtypes that the op takes.
std::string meaning_of(Op op);

bool holds(Domain domain, DType dtype);
std::string_view name_of(Domain domain);

}  // namespace uir
