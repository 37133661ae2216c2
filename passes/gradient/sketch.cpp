#include "passes/gradient/sketch.h"

#include <algorithm>

#include "uir/key.h"

namespace uir::autodiff {
namespace {

std::string key_of(const Statement& statement) {
  std::string key;
  add_to_key(key, statement.op);
  for (const Operand& operand : statement.operands) add_to_key(key, operand.id);
  for (const Attribute& attribute : statement.attributes) {
    add_to_key(key, Id::None);
    add_to_key(key, attribute.key);
    add_to_key(key, attribute.word);
    for (const Operand& item : attribute.items) add_to_key(key, item.id);
  }
  for (const Literal& literal : statement.literals) key.append(",").append(literal.text);
  return key.append(list_text(statement.literal_shape));
}

DType result_dtype(Term term) {
  if (term->find(Attr::DType)) return term->choice<DType>(Attr::DType);
  if (is_comparison(term->op)) return DType::Bool;
  if (term->operands.empty()) return DType::I32;
  return term.operand(term->op == Op::Where || term->op == Op::Scatter ? term->operands.size() - 1 : 0)
      .dtype();
}

Sizes joint_shape_from(Term term, size_t first) {
  Sizes shape;
  for (size_t k = first; k < term->operands.size(); k++) shape = joint_shape(shape, term.operand(k).shape());
  return shape;
}

Sizes window_shape(Term window) {
  Sizes shape = window.operand(0).shape();
  const Sizes taps = window.sizes(Attr::Shape);
  const Sizes stride = window.sizes(Attr::Stride, taps.size(), 1);
  const Sizes dilation = window.sizes(Attr::Dilation, taps.size(), 1);
  for (size_t k = 0; k < taps.size(); k++) {
    Size& extent = shape[shape.size() - taps.size() + k];
    extent = (extent - 1 - (taps[k] - 1) * dilation[k]) / stride[k] + 1;
  }
  shape.insert(shape.end(), taps.begin(), taps.end());
  return shape;
}

Sizes result_shape(Term term) {
  if (term->op == Op::Window) return window_shape(term);
  if (term->find(Attr::Shape)) return term.sizes(Attr::Shape);
  if (term->operands.empty()) return {term->literal_shape.begin(), term->literal_shape.end()};
  if (is_arithmetic(term->op)) return joint_shape_from(term, 0);

  const Sizes& source = term.operand(0).shape();
  const Axes axes = term.axes();
  Sizes shape;
  if (term->op == Op::Gather && axes.empty()) return joint_shape_from(term, 1);
  for (size_t axis = 0; axis < source.size(); axis++) {
    const bool named = std::ranges::count(axes, axis) > 0;
    if (term->op == Op::Permute) {
      shape.push_back(source[axes[axis]]);
    } else if (term->op == Op::Pad) {
      shape.push_back(source[axis] + term.sizes(Attr::Before)[axis] + term.sizes(Attr::After)[axis]);
    } else if (term->op == Op::Concat && named) {
      shape.emplace_back(0);
      for (const Term part : term.operands()) shape.back() = shape.back() + part.shape()[axis];
    } else if (term->op == Op::Gather && named) {
      std::ranges::copy(term.operand(1).shape(), std::back_inserter(shape));
    } else if (term->op == Op::Reduce && named) {
      if (term->choice<bool>(Attr::Keep)) shape.emplace_back(1);
    } else {
      shape.push_back(source[axis]);
    }
  }
  return shape;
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

Term Sketch::keep(Line line) {
  lines_.push_back(std::move(line));
  return {this, static_cast<Id>(lines_.size() - 1)};
}

Term Sketch::literal(DType dtype, Word bits) {
  const auto [entry, fresh] = literals_.try_emplace({dtype, bits});
  if (fresh) {
    Line line{{.op = Op::Literal, .literals = {Literal::of(dtype, bits)}}, dtype};
    if (dtype == DType::I32) line.size = Size(static_cast<int64_t>(bits));
    entry->second = keep(std::move(line)).id;
  }
  return {this, entry->second};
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
  const bool stays = op == Op::Load || op == Op::Store || op == Op::Range || op == Op::End;
  size_t depth = stays ? scopes_.size() - 1 : 0;
  for (const Operand& operand : statement.operands) depth = std::max(depth, (*this)[operand.id].depth);

  if (!stays && !is_buffer(op) && op != Op::Size) {
    const auto [entry, fresh] = scopes_[depth].known.try_emplace(key_of(statement), static_cast<Id>(count()));
    if (!fresh) return {this, entry->second};
  }
  const Term term = keep({.statement = std::move(statement), .depth = depth, .loop = scopes_[depth].range});
  infer_type(term);  // which may write the statements of an extent, so they come first
  scopes_[depth].lines.push_back(term.id);
  return term;
}

void Sketch::infer_type(Term term) {
  Line& line = lines_[index_of(term.id)];
  line.dtype = result_dtype(term);
  line.shape = result_shape(term);
  if (is_buffer(term->op)) {
    line.buffer = term.id;
  } else if (!term->operands.empty() && term.operand(0)->op != Op::Load) {
    line.buffer = (*this)[term->operand(0)].buffer;
  }
}

Term Sketch::add(Op op, const std::vector<Term>& operands, std::vector<Attribute> attributes) {
  Statement statement{.op = op, .attributes = std::move(attributes)};
  for (const Term operand : operands) statement.operands.push_back({operand.id});
  return add(std::move(statement));
}

Term Sketch::param(size_t slot, DType dtype, const Sizes& shape) {
  return add(Op::Param, {},
             {attribute(Attr::Slot, Axes{slot}), Attribute::choice(Attr::DType, dtype),
              attribute(Attr::Shape, shape)});
}

Term Sketch::alloc(Term loop, DType dtype, const Sizes& shape) {
  return add(Op::Alloc, loop ? std::vector{loop} : std::vector<Term>(),
             {Attribute::choice(Attr::DType, dtype), attribute(Attr::Shape, shape)});
}

Term Sketch::open_loop(Term bound) {
  scopes_.emplace_back();
  const Term range = add(Op::Range, {bound});
  scopes_.back().range = range.id;
  lines_[index_of(range.id)].loop = scopes_[scopes_.size() - 2].range;
  return range;
}

void Sketch::close_loop() {
  add(Op::End, {loop()});
  const std::vector<Id> body = std::move(scopes_.back().lines);
  scopes_.pop_back();
  std::ranges::copy(body, std::back_inserter(scopes_.back().lines));
}

}  // namespace uir::autodiff
