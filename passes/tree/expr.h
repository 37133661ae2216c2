// Scalar expressions for the passes. Each exists once, so equal pointers mean equal expressions, and each is
// simplified as it is made. Its interval follows the language's rules, so it is the one the verifier will
// find.
#pragma once

#include <deque>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "interval/extents.h"
#include "interval/reach.h"
#include "passes/tree/ids.h"
#include "uir/op.h"
#include "uir/shape.h"

namespace uir {

struct Buffer {
  Op op;  // Param, Alloc, or Const for a table
  std::string name;
  DType dtype;
  Extents shape;
  std::vector<Word> table = {};
  bool written_before_read = false;  // no load sees the zeros that the alloc starts with
  bool over_read = false;            // unless it is one that a pass added, and that changes no result
  bool streamed = false;
  bool of_threads = false;                // each GPU thread is meant to hold its own part in registers
  std::vector<size_t> axis_numbers = {};  // each axis's number in the value that it holds, if that has more

  std::string accumulates = {};  // the value or buffer whose running result this is, if it is one
  uint32_t line = 0;             // of the statement that it stands for
  bool regrouped = false;        // holds a long sum, or a part of one, in an order of relaxed math's
  StageId stage = {};            // whose value it holds

  std::vector<size_t> strided = {};  // of a param
  std::vector<Shape> blocks = {};    // of a sparse buffer
  Buffer* destination = nullptr;     // the param that a scatter or scan is only copied to

  bool is_sparse() const { return !blocks.empty(); }

  // At the typical sizes.
  int64_t elements() const { return element_count(shape.typical()); }
  int64_t bytes() const { return is_sparse() ? 0 : elements() * bytes_of(dtype); }

  // Whether it is within the language's limits at every size.
  bool fits() const { return shape.size() <= kMaxRank && element_count(shape.most()) <= kMaxExtent; }
  size_t number_of(size_t axis) const { return axis_numbers.empty() ? axis : axis_numbers[axis]; }
};

struct ExprNode;
using Expr = const ExprNode*;

struct ExprNode {
  // Literal; Param for a variable, which a free size is too; Load for an element of a buffer, with an i32
  // operand an axis, which is read when the statement that holds it runs; or an arithmetic op. Never Clamp,
  // which is a min of a max here. The makers of Field, Iota, Leaves, Origin and Reduce say what those are.
  Op op;
  DType dtype;
  std::vector<Expr> operands = {};
  Word bits = 0;  // of a literal, or what else tells it from its like
  Buffer* buffer = nullptr;

  Interval interval = {};
  std::shared_ptr<const Ends> ends = {};
  bool may_wrap = false;
  bool is_data = false;            // depends on memory, and not on counters and tables alone
  uint32_t serial = 0;             // in order of making
  uint64_t variables = 0;          // bit (serial mod 64) of each variable in it, to rule most out quickly
  mutable std::string name = {};   // what to call it in a program
  mutable uint64_t last_walk = 0;  // that parts_of has listed it in
  mutable uint32_t line = 0;       // of the source statement that it stands for

  bool is_constant() const { return op == Op::Literal; }
  Reach reach() const { return {interval, ends}; }
  bool is_free_size_formula() const {
    return ends && !is_data && ends->lo == ends->hi && !ends->lo.is_constant();
  }
  bool equals(const Formula& value) const {
    return !is_data && !is_float(dtype) && reach().is_exact() && reach().lo() == value;
  }
  bool is_variable() const { return op == Op::Param; }
  bool is(Wide value) const { return is_constant() && !is_float(dtype) && interval.lo == value; }
  int64_t number() const { return static_cast<int64_t>(bits); }
};

// Orders expressions the same way in every run, which their addresses would not.
struct BySerial {
  bool operator()(Expr a, Expr b) const { return a->serial < b->serial; }
};

// Makes and owns expressions, buffers and ids.
class Exprs {
 public:
  Expr constant(DType dtype, Word bits);
  Expr integer(Wide value, DType dtype = DType::I32) { return constant(dtype, static_cast<Word>(value)); }
  Expr integer(const Formula& value, DType dtype = DType::I32);
  Expr size(const FreeSize& size);
  Expr counter(std::string name, Expr bound);
  Expr variable_for(std::string name, Expr value);
  Expr element(Buffer* buffer, std::vector<Expr> indices);
  Buffer* buffer(Buffer buffer) { return &buffers_.emplace_back(std::move(buffer)); }
  LoopId loop(const std::string& name) { return LoopId(kept_name(name)); }
  StageId stage(const std::string& name) { return StageId(kept_name(name)); }

  // So many bits of a word from one on, as an unsigned number of the word's width.
  Expr field(Expr word, Expr first, int count);

  // Of two i32 words: the product of their low halves plus that of their high halves, each half being signed.
  Expr paired_products(Expr a, Expr b);

  // All of `count` indices from `first` on. It stands in the place of an access that takes a whole box.
  Expr stretch(Expr first, const Formula& count);

  // The number of a sparse buffer's active leaves. Only a let has it, and the let's variable names their
  // list.
  Expr leaves(Buffer* buffer);
  Expr origin(Expr index, Expr list, const Buffer& buffer, size_t axis);

  Expr apply(Op op, std::vector<Expr> operands);
  Expr convert(Op op, DType to, Expr operand);  // a cast or a bitcast
  Expr with_operands(Expr like, std::vector<Expr> operands);

  Expr add(Expr a, Expr b) { return apply(Op::Add, {a, b}); }
  Expr sub(Expr a, Expr b) { return apply(Op::Sub, {a, b}); }
  Expr apply(Op op, Expr a, const Formula& b) { return apply(op, {a, integer(b, a->dtype)}); }
  Expr cast(DType to, Expr operand) { return convert(Op::Cast, to, operand); }
  Expr clamp(Expr a, const Formula& lo, const Formula& hi) {
    return apply(Op::Min, apply(Op::Max, a, lo), hi);
  }

  // The op as it stands, for the simplifier's own use.
  Expr unsimplified(Op op, DType result, std::vector<Expr> operands);

 private:
  struct Hash {
    size_t operator()(Expr node) const;
  };
  struct Same {
    bool operator()(Expr a, Expr b) const;
  };

  Expr worked_out(const Formula& value, DType dtype);
  Expr intern(ExprNode node);
  Expr keep(ExprNode node);
  const std::string* kept_name(const std::string& name) {
    return name.empty() ? nullptr : &*names_.insert(name).first;
  }

  std::deque<ExprNode> nodes_;
  std::deque<Buffer> buffers_;
  std::map<Id, Expr> sizes_;
  bool working_out_ = false;
  std::unordered_set<std::string> names_;
  std::unordered_set<Expr, Hash, Same> interned_;
};

}  // namespace uir
