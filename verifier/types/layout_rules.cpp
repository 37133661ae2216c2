// The typing rules of packed fields, masks and sparse buffers.
#include <fmt/core.h>

#include <cmath>

#include "text/strings.h"
#include "verifier/types/typer.h"

namespace uir {

// Sets the packing of a field or an unpack, and gives its dtype.
DType Typer::pack(const Fact& source) {
  if (!is_integer(source.dtype))
    fail(Code::Type, operand(0).where,
         fmt::format("{} takes bits from integers, but {} is {}", op_name(), spelling(operand(0)),
                     name_of(source.dtype)),
         {origin(operand(0))});
  if (source.category == Category::View &&
      element_count(analysis_.shape(source.buffer)) > kMaxValueElements / 64)
    fail(Code::Limit, operand(0).where, "this buffer is too large for fields: the limit is 2^56 words");
  const int width = analysis_.word_bits(operand(0).id);
  const int64_t bits = integers(Attr::Bits)[0];
  const int64_t at = statement_.op == Op::Field ? integers(Attr::At)[0] : 0;
  if (bits < 1 || at < 0 || at + bits > width)
    fail(Code::Shape, where(at < 0 || at >= width ? Attr::At : Attr::Bits),
         fmt::format("a field of {} from bit {} does not fit in the {} of {}", counted(bits, "bit"), at,
                     counted(width, "bit"), spelling(operand(0))),
         {origin(operand(0))});
  if (statement_.op == Op::Unpack && width % bits != 0)
    fail(Code::Shape, where(Attr::Bits),
         fmt::format("fields of {} bits do not fill the {} bits of {}", bits, width, spelling(operand(0))),
         {"help: take each one with field"});
  const DType dtype = dtype_attribute(source.dtype);
  fact_.packing = {static_cast<int>(bits), is_signed(dtype)};
  if (!is_float(dtype)) {
    for (const Attr key : {Attr::Scale, Attr::Signed}) {
      if (statement_.find(key))
        fail(Code::Type, where(key),
             fmt::format("{}= is for fixed point, so it needs a float dtype=", info(key).name),
             {"an integer field is signed if its dtype is"});
    }
    if (!Interval::whole(dtype).holds(fact_.packing.range()))
      fail(Code::Type, where(Attr::DType),
           fmt::format("{} cannot hold a field of {} bits", name_of(dtype), bits));
    return dtype;
  }
  if (!statement_.find(Attr::Scale))
    fail(Code::Type, where(Attr::DType),
         "a float field is fixed point, so it needs scale=, the value of its lowest bit");
  const Operand& scale = statement_.find(Attr::Scale)->items[0];
  const bool is_number = value(scale, dtype).dtype == dtype && is_constant(analysis_[scale.id].op) &&
                         analysis_.is_scalar(scale.id);
  fact_.packing.scale = is_number ? analysis_.elements(scale.id)[0] : 0;
  if (const double step = to_double(dtype, fact_.packing.scale); !std::isfinite(step) || step <= 0)
    fail(Code::Type, scale.where,
         fmt::format("scale= must be a constant that is positive and finite in {}", name_of(dtype)));
  fact_.packing.is_signed = statement_.choice(Attr::Signed, true);
  return dtype;
}

void Typer::check_mask(const Fact& view) {
  if (statement_.mask() == Id::None) {
    if (statement_.find(Attr::Signed)) fail(Code::Syntax, where(Attr::Signed), "signed= goes with mask=");
    return;
  }
  const Operand& mask = statement_.operands.back();
  if (!is_integer(view.dtype) || view.packing.bits > 0 || !view.shape.empty() ||
      value(mask, view.dtype).dtype != view.dtype)
    fail(Code::Type, mask.where, "mask= is for a view of one whole integer, and has that integer's dtype",
         {origin(operand(0)), origin(mask)});
  expect_scalar(mask, "a mask");
  if (element_count(analysis_.shape(view.buffer)) > kMaxValueElements / 64)
    fail(Code::Limit, mask.where, "this buffer is too large for masks: the limit is 2^56 words");
}

void Typer::check_blocks() {
  const Span place = where(Attr::Blocks);
  if (statement_.find(Attr::Strided) || statement_.is_streamed() || !statement_.is_zeroed())
    fail(Code::Syntax, place,
         "a sparse buffer has its own storage, so blocks= cannot go with strided=, stream= or zeroed=");
  if (fact_.free_shape)
    fail(Code::Shape, place, "a sparse buffer cannot have a free size",
         {"help: give it the largest extents that you need, since only its active leaves take memory"});
  if (const size_t length = statement_.find(Attr::Blocks)->word; length != fact_.shape.size())
    fail(Code::Shape, place,
         fmt::format("each level needs one entry an axis, so {}, but has {}", fact_.shape.size(), length));
  if (std::ranges::min(integers(Attr::Blocks)) < 1)
    fail(Code::Shape, place, "a block's extent must be at least 1");
  const std::vector<Shape> levels = analysis_.blocks(id_);
  if (levels.size() > kMaxSparseLevels)
    fail(Code::Limit, place,
         fmt::format("it has {} levels: the limit is {}", levels.size(), kMaxSparseLevels));
  const auto check_nesting = [&](const Shape& outer, const Shape& inner) {
    if (!std::ranges::equal(outer, inner, [](int64_t a, int64_t b) { return a % b == 0; }))
      fail(Code::Shape, place,
           fmt::format("blocks of {} do not nest in {}", list_text(inner), list_text(outer)),
           {"each level's extents must be multiples of the next level's, and the buffer's of the leaf's"});
  };
  for (size_t level = 1; level < levels.size(); level++) check_nesting(levels[level - 1], levels[level]);
  check_nesting(fact_.shape, levels.back());
  for (size_t level = 0; level <= levels.size(); level++) {
    const Shape& node = level == 0 ? fact_.shape : levels[level - 1];
    Shape entries = node;
    for (size_t axis = 0; axis < node.size() && level < levels.size(); axis++)
      entries[axis] = static_cast<int64_t>(ceil_div(node[axis], levels[level][axis]));
    if (static_cast<size_t>(element_count(entries)) > kMaxNodeEntries)
      fail(Code::Limit, place,
           fmt::format("a node of {} would have {} entries: the limit is 2^24", list_text(node),
                       element_count(entries)),
           {"help: add a level"});
  }
}

void Typer::check_leaf_use() {
  const Id leaf = analysis_.is_sparse(id_) ? analysis_.leaf_of(operand(0).id) : Id::None;
  if (leaf != Id::None && analysis_[leaf].op == Op::Lookup)
    fail(Code::Type, operand(0).where,
         fmt::format("{} cannot go through {}, since a lookup is only for loads", op_name(),
                     analysis_.program.spelling(leaf)),
         {"help: use activate"});
}

void Typer::deactivate() {
  const Fact& view = expect(operand(0), Category::View);
  fact_.buffer = view.buffer;
  for (Id part = view.base; part != view.buffer; part = analysis_.facts[analysis_[part].operand(0)].base) {
    if (analysis_[part].op != Op::Shrink)
      fail(Code::Type, operand(0).where,
           fmt::format("deactivate takes a buffer or a shrink of one, but {} comes from {}",
                       spelling(operand(0)), name_of(analysis_[part].op)));
  }
  analysis_.facts[operand(1).id] = {
      .category = Category::Value,
      .dtype = view.dtype,
      .constant_at = static_cast<uint32_t>(analysis_.constants.size()),
      .interval = is_float(view.dtype) ? Interval::whole(view.dtype) : Interval()};
  analysis_.constants.push_back(0);
}

const Fact& Typer::whole_sparse(const Operand& operand) {
  const Fact& view = expect(operand, Category::View);
  if (view.base != view.buffer || !analysis_.is_sparse(operand.id))
    fail(Code::Type, operand.where,
         fmt::format("{} is not a whole sparse buffer, so it has no leaves", spelling(operand)),
         {"help: name a param or an alloc that has blocks=, or an after of one"});
  fact_.buffer = view.buffer;
  return view;
}

void Typer::leaves() {
  const int64_t most = element_count(analysis_.leaf_counts(whole_sparse(operand(0)).buffer));
  give(Category::Value, DType::I32, {}, {{0, std::min(most, kMaxExtent)}});
}

void Typer::leaf_origin() {
  const DType dtype = value(operand(0)).dtype;
  const Id buffer = value(operand(1)).buffer;
  if (analysis_[operand(1).id].op != Op::Leaves || dtype != DType::I32 || !analysis_.is_scalar(operand(0).id))
    fail(Code::Type, operand(0).where,
         "origin needs the counter of an active loop, or an i32 and a list from leaves");
  const size_t axis = axes(Attr::Axis, analysis_.shape(buffer).size())[0];
  give(Category::Value, DType::I32, {},
       {{0, analysis_.shape(buffer)[axis] - analysis_.leaf_shape(buffer)[axis]}});
}

void Typer::leaf() {
  const Fact& buffer = whole_sparse(operand(0));
  if (statement_.operands.size() != buffer.shape.size() + 1)
    fail(Code::Shape, statement_.where,
         fmt::format("{} needs one index an axis, so {}, but has {}", op_name(), buffer.shape.size(),
                     statement_.operands.size() - 1));
  for (const Operand& each : std::span(statement_.operands).subspan(1)) {
    index(each, "an index");
    expect_scalar(each, "an index");
  }
  give(Category::View, buffer.dtype, analysis_.leaf_shape(buffer.buffer));
}

}  // namespace uir
