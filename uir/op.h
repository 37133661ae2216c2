// The op table: each op's name, operands and attributes, declared once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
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
};

enum class AttrForm : uint8_t { Integer, Integers, Word, Constant };

struct AttrInfo {
  std::string_view name;
  AttrForm form;
  std::span<const std::string_view> words = {};  // the choices of a Word, in the order of its enum
};

enum class LoopKind : uint8_t { Serial, Unroll, Vector, Parallel, Block, Thread };
enum class PadMode : uint8_t { Constant, Edge, Reflect, Wrap };

// The dtypes that an op takes.
enum class Domain : uint8_t { Any, Numbers, Integers, Floats, Logical };

enum class OpClass : uint8_t {
  Internal,     // has no spelling
  Declaration,  // param, alloc, const, size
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
  X(Invalid, "",        Internal,    Any,      "") \
  X(Literal, "",        Internal,    Any,      "") \
  X(Param,   "param",   Declaration, Any,      "slot=S dtype=T shape=[..]") \
  X(Alloc,   "alloc",   Declaration, Any,      "[%range] dtype=T shape=[..]") \
  X(Const,   "const",   Declaration, Any,      "V [dtype=T]") \
  X(Size,    "size",    Declaration, Any,      "N") \
  X(Range,   "range",   Structure,   Any,      "N [kind=K]") \
  X(End,     "end",     Structure,   Any,      "%effect %range") \
  X(Load,    "load",    Structure,   Any,      "%view") \
  X(Store,   "store",   Structure,   Any,      "%view value [gate]") \
  X(After,   "after",   Structure,   Any,      "%view dep...") \
  X(Group,   "group",   Structure,   Any,      "%effect...") \
  X(Add,     "add",     Elementwise, Numbers,  "a b") \
  X(Sub,     "sub",     Elementwise, Numbers,  "a b") \
  X(Mul,     "mul",     Elementwise, Numbers,  "a b") \
  X(Neg,     "neg",     Elementwise, Numbers,  "a") \
  X(Abs,     "abs",     Elementwise, Numbers,  "a") \
  X(Div,     "div",     Elementwise, Numbers,  "a b") \
  X(Mod,     "mod",     Elementwise, Integers, "a b") \
  X(Min,     "min",     Elementwise, Numbers,  "a b") \
  X(Max,     "max",     Elementwise, Numbers,  "a b") \
  X(Clamp,   "clamp",   Elementwise, Numbers,  "v lo hi") \
  X(And,     "and",     Elementwise, Logical,  "a b") \
  X(Or,      "or",      Elementwise, Logical,  "a b") \
  X(Xor,     "xor",     Elementwise, Logical,  "a b") \
  X(Not,     "not",     Elementwise, Logical,  "a") \
  X(Shl,     "shl",     Elementwise, Integers, "a count") \
  X(Shr,     "shr",     Elementwise, Integers, "a count") \
  X(CmpLt,   "cmplt",   Comparison,  Any,      "a b") \
  X(CmpLe,   "cmple",   Comparison,  Any,      "a b") \
  X(CmpEq,   "cmpeq",   Comparison,  Any,      "a b") \
  X(CmpNe,   "cmpne",   Comparison,  Any,      "a b") \
  X(Where,   "where",   Elementwise, Any,      "%cond a b") \
  X(Fma,     "fma",     Elementwise, Floats,   "a b c") \
  X(Sqrt,    "sqrt",    Elementwise, Floats,   "a") \
  X(Floor,   "floor",   Elementwise, Floats,   "a") \
  X(Trunc,   "trunc",   Elementwise, Floats,   "a") \
  X(Round,   "round",   Elementwise, Floats,   "a") \
  X(Exp,     "exp",     Elementwise, Floats,   "a") \
  X(Log,     "log",     Elementwise, Floats,   "a") \
  X(Sin,     "sin",     Elementwise, Floats,   "a") \
  X(Cos,     "cos",     Elementwise, Floats,   "a") \
  X(Cast,    "cast",    Elementwise, Any,      "%v dtype=T") \
  X(Bitcast, "bitcast", Elementwise, Numbers,  "%v dtype=T") \
  X(Shrink,  "shrink",  Movement,    Any,      "%src [offset...] shape=[..]") \
  X(Reshape, "reshape", Movement,    Any,      "%t shape=[..]") \
  X(Permute, "permute", Movement,    Any,      "%t axes=[..]") \
  X(Flip,    "flip",    Movement,    Any,      "%t axes=[..]") \
  X(Expand,  "expand",  Movement,    Any,      "%t shape=[..]") \
  X(Pad,     "pad",     Movement,    Any,      "%t before=[..] after=[..] [mode=M] [value=V]") \
  X(Window,  "window",  Movement,    Any,      "%t shape=[..] [stride=[..]] [dilation=[..]]") \
  X(Concat,  "concat",  Movement,    Any,      "%t... axis=A") \
  X(Gather,  "gather",  Movement,    Any,      "%t [index...] [axis=A]") \
  X(Iota,    "iota",    Declaration, Any,      "shape=[..] axis=A") \
  X(Scatter, "scatter", Fold,        Any,      "[index...] value shape=[..] op=O") \
  X(Reduce,  "reduce",  Fold,        Any,      "%t op=O axes=[..] [keep=true]") \
  X(Scan,    "scan",    Fold,        Any,      "%t op=O axis=A")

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
  std::string_view usage;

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
constexpr bool is_buffer(Op op) { return op == Op::Param || op == Op::Alloc; }
constexpr bool is_effect(Op op) { return op == Op::Store || op == Op::End || op == Op::Group; }

// Whether the verifier must prove the iterations of such a loop independent.
constexpr bool is_concurrent(LoopKind kind) { return kind != LoopKind::Serial && kind != LoopKind::Unroll; }

bool holds(Domain domain, DType dtype);
std::string_view name_of(Domain domain);

}  // namespace uir
