#include "passes/gradient/sketch.h"

#include <algorithm>

#include "uir/shape_rules.h"

namespace uir::autodiff {
namespace {

DType result_dtype(Term term) {
  if (term->find(Attr::DType)) return term->choice<DType>(Attr::DType);
  if (is_comparison(term->op)) return DType::Bool;
  if (term->operands.empty()) return DType::I32;
  return term.operand(term->op == Op::Where || term->op == Op::Scatter ? term->operands.size() - 1 : 0)
      .dtype();
}

}  // namespace

const Statement* Term::operator->() const { return &(*sketch)[id].statement; }
DType Term::dtype() const { return (*sketch)[id].dtype; }
const Sizes& Term::shape() const { return (*sketch)[id].shape; }

std::vector<Term> Term::operands() const {
  std::vector<Term> all;
  for (const Operand& each : (*this)->operands) all.push_back({sketch, each.id});
  return all;
}

Sizes Term::sizes(Attr key, size_t count, int64_t absent) const {
  const Attribute* attribute = (*this)->find(key);
  Sizes all(attribute ? attribute->items.size() : count, absent);
  for (size_t k = 0; attribute && k < all.size(); k++)
    all[k] = (*sketch)[attribute->items[k].id].size.value();
  return all;
}

Axes Term::axes() const {
  Axes all;
  for (const Size& axis : sizes((*this)->find(Attr::Axis) ? Attr::Axis : Attr::Axes)) all.push_back(axis.now);
  return all;
}

void Sketch::label(std::string name, Span where) {
  name_ = std::move(name);
  where_ = where;
}

Term Sketch::literal(DType dtype, Word bits) {
  const Id id = writer_.literal(dtype, bits);
  if (index_of(id) == count()) {
    lines_.push_back({writer_.statement(id), dtype});
    if (dtype == DType::I32) lines_.back().size = Size(static_cast<int64_t>(bits));
  }
  return {this, id};
}

// A literal with nothing to take its dtype from becomes a const.
void Sketch::name_literals(Statement& statement) {
  const auto is_literal = [&](const Operand& operand) {
    return (*this)[operand.id].statement.op == Op::Literal;
  };
  const size_t first = statement.op == Op::Where ? 1 : 0;
  for (size_t k = 0; k < statement.operands.size(); k++) {
    Operand& operand = statement.operands[k];
    if (!is_literal(operand) || statement.op == Op::Store || statement.op == Op::Range) continue;
    const Line& line = (*this)[operand.id];
    const bool adapts =
        is_arithmetic(statement.op)
            ? k >= first && !std::ranges::all_of(std::span(statement.operands).subspan(first), is_literal)
            : k > 0 && line.dtype == DType::I32;
    if (adapts) continue;
    const Term named = add({.op = Op::Const,
                            .name = "constant",
                            .attributes = {Attribute::choice(Attr::DType, line.dtype)},
                            .literals = line.statement.literals});
    if (line.size) note_static(named, line.size->now);
    operand.id = named.id;
  }
}

Term Sketch::add(Statement statement) {
  if (statement.name.empty()) statement.name = name_;
  statement.where = where_;
  name_literals(statement);
  const Op op = statement.op;
  if (op == Op::Range) return typed(writer_.open_loop(std::move(statement)));
  if (op == Op::Load || op == Op::Store || op == Op::End)
    return typed(writer_.add(std::move(statement), writer_.depth()));
  return typed(is_buffer(op) || is_size(op) ? writer_.add(std::move(statement))
                                            : writer_.add_once(std::move(statement)));
}

// Gives a statement its line, if it is new.
Term Sketch::typed(Id id) {
  const Term term{this, id};
  if (index_of(id) < count()) return term;
  const size_t depth = writer_.depth_of(id);
  Line& line = lines_.emplace_back(Line{writer_.statement(id)});
  line.depth = depth;
  line.loop = writer_.range_at(term->op == Op::Range ? depth - 1 : depth);
  line.dtype = result_dtype(term);
  line.shape = result_shape(term);  // which may write the statements of an extent
  if (is_buffer(term->op)) {
    line.buffer = id;
  } else if (!term->operands.empty() && term.operand(0)->op != Op::Load) {
    line.buffer = (*this)[term->operand(0)].buffer;
  }
  return term;
}

Term Sketch::add(Op op, const std::vector<Term>& operands, std::vector<Attribute> attributes) {
  Statement statement{.op = op, .attributes = std::move(attributes)};
  for (const Term operand : operands) statement.operands.push_back({operand.id});
  return add(std::move(statement));
}

Term Sketch::param(size_t slot, DType dtype, const Sizes& shape, const Axes& strided) {
  std::vector<Attribute> attributes = {attribute(Attr::Slot, Axes{slot}),
                                       Attribute::choice(Attr::DType, dtype), attribute(Attr::Shape, shape)};
  if (!strided.empty()) attributes.push_back(attribute(Attr::Strided, strided));
  return add(Op::Param, {}, std::move(attributes));
}

Term Sketch::alloc(Term loop, DType dtype, const Sizes& shape) {
  return add(Op::Alloc, loop ? std::vector{loop} : std::vector<Term>(),
             {Attribute::choice(Attr::DType, dtype), attribute(Attr::Shape, shape)});
}

Term Sketch::open_loop(Term bound) { return add(Op::Range, {bound}); }

void Sketch::close_loop() {
  add(Op::End, {loop()});
  writer_.leave_loop();
}

}  // namespace uir::autodiff
