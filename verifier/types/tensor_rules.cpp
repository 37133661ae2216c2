// What movement ops and folds ask of their operands, and their intervals. Their shapes are in
// uir/shape_rules.h.
#include <fmt/core.h>

#include "interval/rules.h"
#include "text/strings.h"
#include "uir/shape_rules.h"
#include "verifier/types/typer.h"

namespace uir {
namespace {

// A statement whose operands are typed, as result_shape sees it.
struct TypedLine {
  const Analysis& analysis;
  Id id;

  const Statement* operator->() const { return &analysis[id]; }
  TypedLine operand(size_t position) const { return {analysis, analysis[id].operand(position)}; }
  Extents shape() const { return analysis.extents(id); }
  Extents sizes(Attr key, size_t count = 0, int64_t absent = 0) const {
    return analysis.sizes(id, key, count, absent);
  }
  std::vector<size_t> axes() const { return analysis.axes(id); }
  int64_t fields_in_a_word() const { return analysis.fields_in_a_word(id); }
};

class TensorTyper : Typer {
 public:
  explicit TensorTyper(const Typer& typer) : Typer(typer) {}

  void apply() {
    switch (statement_.op) {
      case Op::Shrink: return shrink();
      case Op::Expand: return expand();
      case Op::Field:
      case Op::Unpack: return fields();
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
  void give_result(Category category, DType dtype, const Reach& reach) {
    give(category, dtype, result_shape(TypedLine{analysis_, id_}), reach);
  }

  // The source of a movement op.
  const Fact& moved(bool views_too) {
    const Fact& source = analysis_.facts[operand(0).id];
    if (!views_too || source.category != Category::View) return value(operand(0));
    fact_.buffer = source.buffer;
    fact_.packing = source.packing;
    return source;
  }

  // A list with `count` entries of at least `least`, which is also their default.
  Extents per_axis(Attr key, size_t count, int64_t least) {
    key == Attr::Before || key == Attr::After ? sizes(key) : integers(key);
    Extents list = analysis_.sizes(id_, key, count, least);
    if (list.size() != count) {
      fail(Code::Shape, where(key),
           fmt::format("{}= needs one entry an axis, so {}, but has {}", info(key).name, count, list.size()),
           {origin(operand(0))});
    }
    if (std::ranges::any_of(list, [&](const Formula& entry) { return !at_most(least, entry); })) {
      fail(Code::Shape, where(key),
           fmt::format("each entry of {}= must be at least {}, but it is {}", info(key).name, least,
                       list_text(list)));
    }
    return list;
  }

  void shrink() {
    const Fact& source = moved(true);
    const size_t rank = source.shape.size();
    const Extents shape = shape_attribute();
    if (statement_.operands.size() != rank + 1) {
      fail(Code::Shape, statement_.where,
           fmt::format("shrink needs one offset an axis, so {} for {}, but has {}", rank,
                       spelling(operand(0)), statement_.operands.size() - 1),
           {origin(operand(0))});
    }
    if (rank != 1 && shape.size() > rank) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("cannot take shape {} from shape {}, which has fewer axes", list_text(shape),
                       list_text(source.extents())),
           {origin(operand(0))});
    }
    give_result(source.category, source.dtype, source.reach());
    for (const Operand& offset : std::span(statement_.operands).subspan(1)) {
      index(offset, "an offset");
      expect_scalar(offset, "an offset");
    }
  }

  // reshape, permute and flip.
  void rearrange() {
    const Fact& source = moved(true);
    Extents shape = source.extents();
    if (statement_.op == Op::Reshape) {
      shape = shape_attribute();
      if (!at_most(shape.product(), source.extents().product()) ||
          !at_most(source.extents().product(), shape.product())) {
        fail(Code::Shape, where(Attr::Shape),
             fmt::format("cannot reshape {}, with {}, to {}, with {}", list_text(source.extents()),
                         elements_text(source.extents().product()), list_text(shape), shape.product().text()),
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
    give_result(source.category, source.dtype, source.reach());
  }

  void fields() {
    const Fact& source = moved(true);
    const DType dtype = pack(source);
    give_result(source.category, dtype, {fact_.packing.range()});
  }

  void expand() {
    const Fact& source = moved(false);
    const Extents shape = shape_attribute();
    if (broadcast(shape, source.extents()) != shape) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("shape {} does not broadcast to {}", list_text(source.extents()), list_text(shape)),
           {origin(operand(0)), "help: only an extent of 1 can grow, and new axes come first"});
    }
    give_result(Category::Value, source.dtype, source.reach());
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
    const Reach fill = {Interval::point(to_wide(source.dtype, analysis_.pad_value(id_)))};
    give_result(Category::Value, source.dtype, constant ? hull(source.reach(), fill) : source.reach());
  }

  void window() {
    const Fact& source = moved(false);
    const Extents taps = shape_attribute();
    per_axis(Attr::Stride, taps.size(), 1);
    const Extents dilation = per_axis(Attr::Dilation, taps.size(), 1);
    const auto too_large = [&](const std::string& why) {
      fail(Code::Shape, where(Attr::Shape),
           fmt::format("a window of shape {} does not fit in shape {}", list_text(taps),
                       list_text(source.extents())),
           {why, origin(operand(0))});
    };
    const Extents shape = source.extents();
    if (taps.size() > shape.size()) too_large("it has more axes");
    for (size_t k = 0; k < taps.size(); k++) {
      const Formula& extent = shape[shape.size() - taps.size() + k];
      const Formula span = (taps[k] - 1) * dilation[k] + 1;
      if (!at_most(span, extent))
        too_large(fmt::format("it spans {} elements of an axis that has {}", span.text(), extent.text()));
    }
    give_result(Category::Value, source.dtype, source.reach());
  }

  void concat() {
    const DType dtype = common_dtype(statement_.operands);
    const Extents first = analysis_.extents(operand(0).id);
    const size_t axis = axes(Attr::Axis, first.size())[0];
    Reach reach = analysis_.reach(operand(0).id);
    for (const Operand& part : std::span(statement_.operands).subspan(1)) {
      const Extents own = analysis_.extents(part.id);
      Extents wanted = first;
      if (own.size() == first.size()) wanted[axis] = own[axis];
      if (own != wanted) {
        fail(Code::Shape, part.where,
             fmt::format("shapes {} and {} cannot be joined along axis {}", list_text(first), list_text(own),
                         axis),
             {origin(operand(0)), origin(part), "help: all their other extents must be equal"});
      }
      reach = hull(reach, analysis_.reach(part.id));
    }
    give_result(Category::Value, dtype, reach);
  }

  void iota() {
    const Extents shape = shape_attribute();
    give(Category::Value, DType::I32, shape,
         counter_reach(Reach::exactly(shape[axes(Attr::Axis, shape.size())[0]])));
  }

  void extent() {
    const Extents shape = model().extents();
    if (statement_.attributes.size() != 2)
      fail(Code::Syntax, statement_.where, "extent needs either axis= or axes=");
    Extents named;
    for (const size_t axis : axes(statement_.attributes[1].key, shape.size())) named.push_back(shape[axis]);
    if (element_count(named.most()) > kMaxExtent)
      fail(Code::Limit, statement_.where,
           fmt::format("the product of {} does not fit in i32", list_text(named)));
    give(Category::Value, DType::I32, {}, Reach::exactly(named.product()));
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
    give_result(Category::Value, source.dtype, source.reach());
  }

  void scatter() {
    const Extents shape = shape_attribute();
    if (statement_.operands.size() != shape.size() + 1) {
      fail(Code::Shape, statement_.where,
           fmt::format("a scatter to shape {} needs {} and then a value, but has {}", list_text(shape),
                       counted(std::ssize(shape), "index", "indices"),
                       counted(std::ssize(statement_.operands), "operand")));
    }
    for (size_t axis = 0; axis < shape.size(); axis++) index(operand(axis), "an index");
    const Fact& source = value(statement_.operands.back());
    check_fold_op(source.dtype);
    const Extents domain = common_shape(statement_.operands);
    check_size(domain, statement_.where, false);
    give_fold(source, domain);
  }

  void give_fold(const Fact& source, const Extents& terms) {
    const Op op = statement_.fold_op();
    const Derived derived = derive_fold(op, source.dtype, source.interval, element_count(terms.most()));
    Reach reach = {derived.interval};
    if (op == Op::Add && is_integer(source.dtype) && !derived.may_wrap) {
      reach = hull(Reach(), source.reach() * Reach::exactly(terms.product()));
    } else if (statement_.op == Op::Scatter) {
      reach = {Interval::whole(source.dtype)};  // a bin may keep the identity
    } else if (op == Op::Min || op == Op::Max) {
      reach = source.reach();
    }
    give_result(Category::Value, source.dtype, reach);
    fact_.may_wrap = derived.may_wrap;
  }

  // reduce and scan.
  void fold() {
    const Fact& source = value(operand(0));
    check_fold_op(source.dtype);
    const bool scan = statement_.op == Op::Scan;
    const std::vector<size_t> folded = axes(scan ? Attr::Axis : Attr::Axes, source.shape.size());
    Extents terms;
    for (size_t axis : folded) terms.push_back(source.extents()[axis]);
    give_fold(source, terms);
  }
};

}  // namespace

void Typer::check_fold_op(DType dtype) {
  const Op op = statement_.fold_op();
  const bool logical = op == Op::And || op == Op::Or;
  // Setting and clearing bits is what an accumulate on integers is often for.
  if (logical == (dtype == DType::Bool) || (statement_.accumulates() && is_integer(dtype))) return;
  fail(Code::Type, where(Attr::Op),
       fmt::format("op={} folds {}, but the elements are {}", name_of(op), logical ? "bools" : "numbers",
                   name_of(dtype)),
       {"help: nothing converts by itself; use cast"});
}

void Typer::tensor_rule() { TensorTyper(*this).apply(); }

}  // namespace uir
