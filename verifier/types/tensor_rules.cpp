// What movement ops and folds ask of their operands, and their intervals. Their shapes are in
// uir/shape_rules.h.
#include <fmt/core.h>

#include "interval/rules.h"
#include "text/strings.h"
#include "uir/shape_rules.h"
#include "verifier/types/typer.h"

namespace uir {
namespace {

std::string axes_text(size_t count) { return counted(static_cast<int64_t>(count), "axis", "axes"); }

// A statement whose operands are typed, as result_shape sees it.
struct TypedLine {
  const Analysis& analysis;
  Id id;

  const Statement* operator->() const { return &analysis[id]; }
  TypedLine operand(size_t position) const { return {analysis, analysis[id].operand(position)}; }
  const Shape& shape() const { return analysis.shape(id); }
  Shape sizes(Attr key, size_t count = 0, int64_t absent = 0) const {
    return analysis.integers(id, key, count, absent);
  }
  std::vector<size_t> axes() const { return analysis.axes(id); }
};

class TensorTyper : Typer {
 public:
  explicit TensorTyper(const Typer& typer) : Typer(typer) {}

  void apply() {
    switch (statement_.op) {
      case Op::Shrink: return shrink();
      case Op::Expand: return expand();
      case Op::Pad: return pad();
      case Op::Window: return window();
      case Op::Concat: return concat();
      case Op::Iota: return iota();
      case Op::Extent: return extent();
      case Op::Gather: return gather();
      case Op::Scatter: return scatter();
      case Op::Reduce:
      case Op::Scan: return fold();
      default: return rearrange();
    }
  }

 private:
  // Once all is checked.
  void give_result(Category category, DType dtype, Interval interval) {
    give(category, dtype, result_shape(TypedLine{analysis_, id_}), interval);
  }

  // The source of a movement op.
  const Fact& moved(bool views_too) {
    const Fact& source = analysis_.facts[operand(0).id];
    if (!views_too || source.category != Category::View) return value(operand(0));
    fact_.buffer = source.buffer;
    return source;
  }

  std::vector<size_t> axes(Attr key, size_t rank) {
    std::vector<size_t> positions;
    const auto count = static_cast<int64_t>(rank);
    for (int64_t axis : integers(key)) {
      const Attribute& list = *statement_.find(key);
      const Span place = list.rest ? list.where : list.items[positions.size()].where;
      if (axis < -count || axis >= count) {
        fail(Code::Shape, place,
             fmt::format("there is no axis {} in a tensor with {}", axis, axes_text(rank)),
             {statement_.operands.empty() ? "" : origin(operand(0))});
      }
      const size_t position = axis < 0 ? axis + count : axis;
      if (std::ranges::count(positions, position) > 0)
        fail(Code::Shape, place, fmt::format("axis {} is named twice", position));
      positions.push_back(position);
    }
    return positions;
  }

  // A list with `count` entries of at least `least`, which is also their default.
  std::vector<int64_t> per_axis(Attr key, size_t count, int64_t least) {
    integers(key);
    std::vector<int64_t> list = analysis_.integers(id_, key, count, least);
    if (list.size() != count) {
      fail(Code::Shape, where(key),
           fmt::format("{}= needs one entry an axis, so {}, but has {}", info(key).name, count, list.size()),
           {origin(operand(0))});
    }
    if (std::ranges::any_of(list, [&](int64_t entry) { return entry < least; })) {
      fail(Code::Shape, where(key),
           fmt::format("each entry of {}= must be at least {}, but it is {}", info(key).name, least,
                       list_text(list)));
    }
    return list;
  }

  void shrink() {
    const Fact& source = moved(true);
    const size_t rank = source.shape.size();
    const Shape shape = shape_attribute();
    if (statement_.operands.size() != rank + 1) {
      fail(Code::Shape, statement_.where,
           fmt::format("shrink needs one offset an axis, so {} for {}, but has {}", rank,
                       spelling(operand(0)), statement_.operands.size() - 1),
           {origin(operand(0))});
    }
    if (rank != 1 && shape.size() > rank) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("cannot take shape {} from shape {}, which has fewer axes", list_text(shape),
                       list_text(source.shape)),
           {origin(operand(0))});
    }
    give_result(source.category, source.dtype, source.interval);
    for (const Operand& offset : std::span(statement_.operands).subspan(1)) {
      index(offset, "an offset");
      expect_scalar(offset, "an offset");
    }
  }

  // reshape, permute and flip.
  void rearrange() {
    const Fact& source = moved(true);
    Shape shape = source.shape;
    if (statement_.op == Op::Reshape) {
      shape = shape_attribute();
      if (element_count(shape) != element_count(source.shape)) {
        fail(Code::Shape, where(Attr::Shape),
             fmt::format("cannot reshape {}, with {}, to {}, with {}", list_text(source.shape),
                         counted(element_count(source.shape), "element"), list_text(shape),
                         element_count(shape)),
             {origin(operand(0))});
      }
    } else if (const std::vector<size_t> named = axes(Attr::Axes, shape.size());
               statement_.op == Op::Permute) {
      if (named.size() != shape.size()) {
        fail(Code::Shape, where(Attr::Axes),
             fmt::format("permute must name every axis of shape {} once", list_text(shape)),
             {origin(operand(0))});
      }
    }
    give_result(source.category, source.dtype, source.interval);
  }

  void expand() {
    const Fact& source = moved(false);
    const Shape shape = shape_attribute();
    if (broadcast(source.shape, shape) != shape) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("shape {} does not broadcast to {}", list_text(source.shape), list_text(shape)),
           {origin(operand(0)), "help: only an extent of 1 can grow, and new axes come first"});
    }
    give_result(Category::Value, source.dtype, source.interval);
  }

  void pad() {
    const Fact& source = moved(false);
    per_axis(Attr::Before, source.shape.size(), 0);
    per_axis(Attr::After, source.shape.size(), 0);
    const bool constant = statement_.choice<PadMode>(Attr::Mode) == PadMode::Constant;
    if (const Attribute* attribute = statement_.find(Attr::Value)) {
      const Operand& fill = attribute->items[0];
      if (!constant) fail(Code::Syntax, fill.where, "value= goes with mode=constant alone");
      common_dtype(std::array{operand(0), fill});
      expect_scalar(fill, "the value of a pad");
      if (!is_constant(analysis_[fill.id].op) && !analysis_.is_static(fill.id)) {
        fail(Code::Shape, fill.where,
             fmt::format("the value of a pad must be a constant, and {} is computed", spelling(fill)));
      }
    }
    const Interval fill = Interval::point(to_wide(source.dtype, analysis_.pad_value(id_)));
    give_result(Category::Value, source.dtype, constant ? hull(source.interval, fill) : source.interval);
  }

  void window() {
    const Fact& source = moved(false);
    const Shape taps = shape_attribute();
    per_axis(Attr::Stride, taps.size(), 1);
    const std::vector<int64_t> dilation = per_axis(Attr::Dilation, taps.size(), 1);
    const auto too_large = [&](const std::string& why) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("a window of shape {} does not fit in shape {}", list_text(taps),
                       list_text(source.shape)),
           {why, origin(operand(0))});
    };
    const Shape& shape = source.shape;
    if (taps.size() > shape.size()) too_large("it has more axes");
    for (size_t k = 0; k < taps.size(); k++) {
      const int64_t extent = shape[shape.size() - taps.size() + k];
      const int64_t span = (taps[k] - 1) * dilation[k] + 1;
      if (span > extent) too_large(fmt::format("it spans {} elements of an axis that has {}", span, extent));
    }
    give_result(Category::Value, source.dtype, source.interval);
  }

  void concat() {
    const DType dtype = common_dtype(statement_.operands);
    const Shape& first = analysis_.shape(operand(0).id);
    const size_t axis = axes(Attr::Axis, first.size())[0];
    Interval interval = analysis_.interval(operand(0).id);
    for (const Operand& part : std::span(statement_.operands).subspan(1)) {
      const Shape& own = analysis_.shape(part.id);
      Shape wanted = first;
      if (own.size() == first.size()) wanted[axis] = own[axis];
      if (own != wanted) {
        fail(Code::Shape, part.where,
             fmt::format("shapes {} and {} cannot be joined along axis {}", list_text(first), list_text(own),
                         axis),
             {origin(operand(0)), origin(part), "help: all their other extents must be equal"});
      }
      interval = hull(interval, analysis_.interval(part.id));
    }
    give_result(Category::Value, dtype, interval);
  }

  void iota() {
    const Shape shape = shape_attribute();
    give(Category::Value, DType::I32, shape, {0, shape[axes(Attr::Axis, shape.size())[0]] - 1});
  }

  void extent() {
    const Shape& shape = model().shape;
    if (statement_.attributes.size() != 2)
      fail(Code::Syntax, statement_.where, "extent needs either axis= or axes=");
    Shape named;
    for (const size_t axis : axes(statement_.attributes[1].key, shape.size())) named.push_back(shape[axis]);
    if (element_count(named) > kMaxExtent)
      fail(Code::Limit, statement_.where,
           fmt::format("the product of {} does not fit in i32", list_text(named)));
    give(Category::Value, DType::I32, {}, Interval::point(element_count(named)));
  }

  void gather() {
    const Fact& source = moved(false);
    const auto indices = std::span(statement_.operands).subspan(1);
    const bool one_axis = statement_.find(Attr::Axis) != nullptr;
    if (indices.size() != (one_axis ? 1 : source.shape.size())) {
      fail(Code::Shape, statement_.where,
           one_axis ? fmt::format("gather with axis= takes one index, but has {}", indices.size())
                    : fmt::format("gather needs one index an axis, so {} for {}, but has {}",
                                  source.shape.size(), spelling(operand(0)), indices.size()),
           {origin(operand(0)), one_axis ? "" : "help: to index one axis alone, say which with axis="});
    }
    for (const Operand& each : indices) index(each, "an index");
    common_shape(indices);
    if (one_axis) axes(Attr::Axis, source.shape.size());
    give_result(Category::Value, source.dtype, source.interval);
  }

  void check_fold_op(DType dtype) {
    const Op op = statement_.fold_op();
    const bool logical = op == Op::And || op == Op::Or;
    if (logical == (dtype == DType::Bool)) return;
    fail(Code::Type, where(Attr::Op),
         fmt::format("op={} folds {}, but the elements are {}", name_of(op), logical ? "bools" : "numbers",
                     name_of(dtype)),
         {"help: nothing converts by itself; use cast"});
  }

  void scatter() {
    const Shape shape = shape_attribute();
    if (statement_.operands.size() != shape.size() + 1) {
      fail(Code::Shape, statement_.where,
           fmt::format("a scatter to shape {} needs {} and then a value, but has {}", list_text(shape),
                       counted(std::ssize(shape), "index", "indices"),
                       counted(std::ssize(statement_.operands), "operand")));
    }
    for (size_t axis = 0; axis < shape.size(); axis++) index(operand(axis), "an index");
    const Fact& source = value(statement_.operands.back());
    check_fold_op(source.dtype);
    const Shape domain = common_shape(statement_.operands);
    check_size(domain, statement_.where, false);
    const Op op = statement_.fold_op();
    Derived derived = derive_fold(op, source.dtype, source.interval, element_count(domain));
    if (op != Op::Add) derived.interval = Interval::whole(source.dtype);  // a bin may keep the identity
    give_result(Category::Value, source.dtype, derived.interval);
    fact_.may_wrap = derived.may_wrap;
  }

  // reduce and scan.
  void fold() {
    const Fact& source = value(operand(0));
    check_fold_op(source.dtype);
    const bool scan = statement_.op == Op::Scan;
    const std::vector<size_t> folded = axes(scan ? Attr::Axis : Attr::Axes, source.shape.size());
    int64_t count = 1;
    for (size_t axis : folded) count *= source.shape[axis];
    const Derived derived = derive_fold(statement_.fold_op(), source.dtype, source.interval, count);
    give_result(Category::Value, source.dtype, derived.interval);
    fact_.may_wrap = derived.may_wrap;
  }
};

}  // namespace

void Typer::tensor_rule() { TensorTyper(*this).apply(); }

}  // namespace uir
