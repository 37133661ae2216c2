#include "passes/tree/expr.h"

#include "interval/rules.h"
#include "passes/tree/simplify.h"
#include "passes/tree/walk.h"
#include "uir/math/evaluate.h"
#include "verifier/analysis.h"

namespace uir {

size_t Exprs::Hash::operator()(Expr node) const {
  size_t hash = node->bits * 31 + static_cast<size_t>(node->op) * 16 + static_cast<size_t>(node->dtype);
  for (Expr operand : node->operands) hash = hash * 0x9e3779b97f4a7c15 + operand->serial;
  return hash ^ hash >> 29 ^ std::hash<Buffer*>()(node->buffer);
}

bool Exprs::Same::operator()(Expr a, Expr b) const {
  return a->op == b->op && a->dtype == b->dtype && a->bits == b->bits && a->buffer == b->buffer &&
         a->operands == b->operands;
}

Expr Exprs::keep(ExprNode node) {
  node.serial = static_cast<uint32_t>(nodes_.size());
  if (node.is_variable()) node.variables = uint64_t{1} << node.serial % 64;
  for (Expr operand : node.operands) {
    // An origin is fixed once its list is made, so sums and quotients of it simplify as a counter's do.
    node.is_data |= operand->is_data && node.op != Op::Origin;
    node.variables |= operand->variables;
  }
  return &nodes_.emplace_back(std::move(node));
}

Expr Exprs::intern(ExprNode node) {
  const auto found = interned_.find(&node);
  return found != interned_.end() ? *found : *interned_.insert(keep(std::move(node))).first;
}

Expr Exprs::constant(DType dtype, Word bits) {
  const Interval interval = is_float(dtype) ? Interval::whole(dtype) : Interval::point(to_wide(dtype, bits));
  return intern({.op = Op::Literal, .dtype = dtype, .bits = canonical(dtype, bits), .interval = interval});
}

Expr Exprs::size(const FreeSize& size) {
  const Reach reach = Reach::exactly(Formula(size));
  Expr& variable = sizes_[size.id];
  if (!variable)
    variable = keep({.op = Op::Param,
                     .dtype = DType::I32,
                     .interval = reach.interval,
                     .ends = reach.ends,
                     .name = size.name});
  return variable;
}

Expr Exprs::worked_out(const Formula& value, DType dtype) {
  Expr total = integer(value.constant, dtype);
  for (const auto& [product, whole_scale] : value.terms) {
    Wide scale = whole_scale;
    Expr term = integer(1, dtype);
    for (const Factor& factor : product) {
      Expr part = factor->size
                      ? cast(dtype, size(*factor->size))
                      : apply(factor->op, {worked_out(factor->a, dtype), worked_out(factor->b, dtype)});
      if (factor->size && scale % factor->size->multiple != 0) {
        part = apply(Op::Div, part, factor->size->multiple);
      } else if (factor->size) {
        scale /= factor->size->multiple;
      }
      term = apply(Op::Mul, {term, part});
    }
    total = add(total, apply(Op::Mul, term, scale));
  }
  return total;
}

// A part of it may need more bits than the whole.
Expr Exprs::integer(const Formula& value, DType dtype) {
  if (value.is_constant()) return integer(value.constant, dtype);
  const bool outer = std::exchange(working_out_, true);
  Expr made = worked_out(value, dtype);
  const std::vector<Expr> parts = parts_of({made});
  const auto is_too_wide = [](Expr part) { return !Interval::whole(part->dtype).holds(part->interval); };
  if ((!made->equals(value) && std::ranges::any_of(parts, &ExprNode::may_wrap)) ||
      std::ranges::any_of(parts, is_too_wide))
    made = cast(dtype, worked_out(value, DType::I64));
  working_out_ = outer;
  return made;
}

Expr Exprs::counter(std::string name, Expr bound) {
  const Reach reach = counter_reach(bound->reach());
  return keep({.op = Op::Param,
               .dtype = DType::I32,
               .interval = reach.interval,
               .ends = reach.ends,
               .name = std::move(name)});
}

Expr Exprs::variable_for(std::string name, Expr value) {
  return keep({.op = Op::Param,
               .dtype = value->dtype,
               .interval = value->interval,
               .ends = value->ends,
               .is_data = true,
               .name = std::move(name)});
}

Expr Exprs::element(Buffer* buffer, std::vector<Expr> indices) {
  for (Expr& index : indices) index = cast(DType::I32, index);
  ExprNode node{.op = Op::Load,
                .dtype = buffer->dtype,
                .operands = std::move(indices),
                .buffer = buffer,
                .interval = Interval::whole(buffer->dtype),
                .is_data = buffer->op != Op::Const};
  if (buffer->op != Op::Const) return intern(std::move(node));
  const auto is_known = [](Expr index, int64_t extent) {
    return index->is_constant() && Interval{0, extent - 1}.holds(index->interval);
  };
  if (const Shape shape = buffer->shape.most(); std::ranges::equal(node.operands, shape, is_known)) {
    int64_t position = 0;
    for (size_t axis = 0; axis < shape.size(); axis++)
      position = position * shape[axis] + node.operands[axis]->number();
    return constant(buffer->dtype, buffer->table[position]);
  }
  if (!is_float(buffer->dtype)) {
    const auto [lo, hi] =
        std::ranges::minmax(buffer->table, {}, [&](Word word) { return to_wide(buffer->dtype, word); });
    node.interval = {to_wide(buffer->dtype, lo), to_wide(buffer->dtype, hi)};
  }
  return intern(std::move(node));
}

Expr Exprs::field(Expr word, Expr first, int count) {
  return intern({.op = Op::Field,
                 .dtype = integer_dtype(bytes_of(word->dtype), false),
                 .operands = {word, first},
                 .bits = static_cast<Word>(count),
                 .interval = Packing{count}.range()});
}

Expr Exprs::paired_products(Expr a, Expr b) {
  return intern({.op = Op::Reduce,
                 .dtype = DType::I32,
                 .operands = {a, b},
                 .interval = Interval::whole(DType::I32),
                 .is_data = true});
}

Expr Exprs::stretch(Expr first, const Formula& count) {
  return intern({.op = Op::Iota,
                 .dtype = DType::I32,
                 .operands = {first, integer(count)},
                 .interval = first->interval + Interval{0, count.most() - 1},
                 .is_data = true});
}

Expr Exprs::leaves(Buffer* buffer) {
  std::vector<Expr> everywhere;
  for (const Formula& extent : buffer->shape) everywhere.push_back(stretch(integer(0), extent));
  return intern(
      {.op = Op::Leaves,
       .dtype = DType::I32,
       .operands = {element(buffer, everywhere)},
       .interval = {0, std::min(buffer->elements() / element_count(buffer->blocks.back()), kMaxExtent)}});
}

// It is spelt as a multiple of the leaf's extent, so that an index which stays in the leaf is seen to.
Expr Exprs::origin(Expr index, Expr list, const Buffer& buffer, size_t axis) {
  const Shape& leaf = buffer.blocks.back();
  int64_t long_axes = 0;
  for (size_t k = 0; k < leaf.size(); k++) long_axes += buffer.shape[k] != leaf[k] ? 1 : 0;
  const Expr origin = intern({.op = Op::Origin,
                              .dtype = DType::I32,
                              .operands = {index, list, integer(leaf[axis]), integer(long_axes)},
                              .bits = axis,
                              .interval = {0, buffer.shape[axis].constant - leaf[axis]}});
  return origin->interval.is_point() ? integer(0)
                                     : apply(Op::Mul, apply(Op::Div, origin, leaf[axis]), leaf[axis]);
}

Expr Exprs::unsimplified(Op op, DType result, std::vector<Expr> operands) {
  const DType dtype = operands.back()->dtype;
  if (std::ranges::all_of(operands, &ExprNode::is_constant)) {
    return constant(result, evaluate(op, dtype, result, operands[0]->bits,
                                     operands[operands.size() / 2]->bits, operands.back()->bits));
  }
  std::array<Interval, 3> intervals{};
  std::ranges::transform(operands, intervals.begin(), &ExprNode::interval);
  const Derived derived = derive(op, dtype, result, intervals);
  if (derived.interval.is_point()) return integer(derived.interval.lo, result);
  ExprNode node{.op = op, .dtype = result, .operands = std::move(operands), .may_wrap = derived.may_wrap};
  if (const auto found = interned_.find(&node); found != interned_.end()) return *found;
  std::array<Reach, 3> reaches{};
  std::ranges::transform(node.operands, reaches.begin(), &ExprNode::reach);
  const Reach reach = reach_of(op, dtype, result, derived, std::span(reaches).first(node.operands.size()));
  if (reach.interval.is_point()) return integer(reach.interval.lo, result);
  node.interval = reach.interval;
  node.ends = reach.ends;
  return *interned_.insert(keep(std::move(node))).first;
}

Expr Exprs::apply(Op op, std::vector<Expr> operands) {
  if (op == Op::Clamp) return apply(Op::Min, {apply(Op::Max, {operands[0], operands[1]}), operands[2]});
  Expr made = simplify(*this, op, operands);
  if (!made) {
    const DType result = is_comparison(op) ? DType::Bool : operands.back()->dtype;
    made = unsimplified(op, result, std::move(operands));
  }
  // A product of sizes has one spelling, since to the sums around it, it is one term.
  if (op != Op::Mul || working_out_ || made->dtype != DType::I32 || !made->is_free_size_formula())
    return made;
  const Expr usual = integer(made->ends->lo);
  return made->interval.holds(usual->interval) ? usual : made;
}

Expr Exprs::convert(Op op, DType to, Expr operand) {
  if (operand->dtype == to) return operand;
  const bool is_same_number =
      keeps_value(operand) && (is_integer(operand->dtype) || operand->operands[0]->dtype == to);
  return op == Op::Cast && is_same_number ? cast(to, operand->operands[0]) : unsimplified(op, to, {operand});
}

Expr Exprs::with_operands(Expr like, std::vector<Expr> operands) {
  if (operands == like->operands) return like;
  if (like->op == Op::Iota) return stretch(operands[0], operands[1]->reach().hi());
  if (like->op == Op::Reduce) return paired_products(operands[0], operands[1]);
  if (like->op != Op::Load && !is_arithmetic(like->op))
    return intern({like->op, like->dtype, std::move(operands), like->bits, nullptr, like->interval});
  const Expr made = like->op == Op::Load      ? element(like->buffer, std::move(operands))
                    : is_conversion(like->op) ? convert(like->op, like->dtype, operands[0])
                                              : apply(like->op, std::move(operands));
  if (made->name.empty() && made->op == like->op) {
    made->name = like->name;
    made->line = like->line;
  }
  return made;
}

}  // namespace uir
