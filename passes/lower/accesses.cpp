// Views, and the loads and stores through them. A field becomes a word and a first bit here, and lower_access
// turns that into shifts and masks.
#include "passes/lower/lowerer.h"
#include "passes/tree/halves.h"
#include "passes/tree/update.h"

namespace uir {
namespace {

// The narrowest integer that a float converts to quickly, and that holds the field.
DType steps_dtype(const Packing& packing) {
  return Interval::whole(DType::I32).holds(packing.range()) ? DType::I32
                                                            : integer_dtype(8, packing.is_signed);
}

// From unsigned bits.
Expr decoded(Exprs& exprs, const Fact& fact, Expr bits) {
  const Packing& packing = fact.packing;
  const DType dtype = is_float(fact.dtype) ? steps_dtype(packing) : fact.dtype;
  Expr number = exprs.cast(dtype, bits);
  if (const int above = bits_of(dtype) - packing.bits; packing.is_signed && above > 0) {
    const Expr raised = exprs.apply(Op::Shl, exprs.cast(integer_dtype(bytes_of(dtype), false), bits), above);
    number = exprs.apply(Op::Shr, exprs.cast(dtype, raised), above);
  }
  if (!is_float(fact.dtype)) return number;
  return native(exprs, Op::Mul, fact.dtype,
                {native(exprs, Op::Cast, fact.dtype, {number}), exprs.constant(fact.dtype, packing.scale)});
}

// To a word whose lowest bits are the field's.
Expr encoded(Exprs& exprs, const Fact& view, Expr value, DType word) {
  if (!is_float(view.dtype)) return exprs.cast(word, value);
  const Expr steps =
      native(exprs, Op::Div, view.dtype, {value, exprs.constant(view.dtype, view.packing.scale)});
  const Expr whole =
      native(exprs, Op::Cast, steps_dtype(view.packing), {native(exprs, Op::Round, view.dtype, {steps})});
  return exprs.cast(word, exprs.clamp(whole, view.packing.range().lo, view.packing.range().hi));
}

}  // namespace

// Also turns the coordinates into those of the word.
Expr Lowerer::first_bit(Id field, Coordinates& at) {
  if (analysis_[field].op == Op::Field) return exprs_.integer(analysis_.integers(field, Attr::At)[0]);
  const Id source = analysis_[field].operand(0);
  const int bits = analysis_.facts[field].packing.bits;
  const int fields = analysis_.fields_in_a_word(field);
  const Expr first = exprs_.apply(Op::Mul, exprs_.apply(Op::Mod, at.back(), fields), bits);
  at.back() = exprs_.apply(Op::Div, at.back(), fields);
  at.resize(analysis_.shape(source).size());
  return first;
}

Expr Lowerer::field_element(Id id, Coordinates at) {
  const Expr first = first_bit(id, at);
  const Fact& fact = analysis_.facts[id];
  return decoded(exprs_, fact, exprs_.field(element(analysis_[id].operand(0), at), first, fact.packing.bits));
}

Lowerer::Spot Lowerer::place(Id view, Coordinates at) {
  Expr first = exprs_.integer(0);
  for (view = analysis_.facts[view].base; !is_buffer(analysis_[view].op);
       view = analysis_.facts[analysis_[view].operand(0)].base) {
    const Op op = analysis_[view].op;
    if (is_packing(op)) {
      first = exprs_.add(first, first_bit(view, at));
    } else if (op == Op::Shrink || is_leaf(op)) {
      Coordinates start = offsets(view);
      for (size_t axis = 0; is_leaf(op) && axis < start.size(); axis++)
        start[axis] = exprs_.apply(Op::Mul, start[axis], analysis_.shape(view)[axis]);
      at = shrink_source(exprs_, at, analysis_.extents(view), start);
    } else {
      at = moved_source(exprs_, analysis_, view, at);
    }
  }
  return {exprs_.element(buffers_[view], std::move(at)), first};
}

// For a gradient, each fixed-point field has a shadow, which holds the float that was stored before rounding.
void Lowerer::declare_shadows(Id buffer) {
  for (const Id id : for_gradient_ ? analysis_.placement.order : std::vector<Id>()) {
    if (analysis_[id].op != Op::Store || analysis_.facts[id].buffer != buffer) continue;
    const Fact& view = analysis_.facts[analysis_[id].operand(0)];
    const std::tuple key(buffer, view.dtype, view.packing.bits, view.packing.scale);
    if (view.packing.scale == 0 || shadows_.contains(key)) continue;
    Extents shape = analysis_.extents(buffer);
    shape.emplace_back(bits_of(analysis_.dtype(buffer)) / view.packing.bits);
    block_->push_back(make_alloc(shadows_[key] = exprs_.buffer(
                                     {Op::Alloc, analysis_[buffer].name + "_unrounded", view.dtype, shape})));
  }
}

Expr Lowerer::shadow_of(const Fact& view, const Spot& spot) {
  const auto shadow = shadows_.find({view.buffer, view.dtype, view.packing.bits, view.packing.scale});
  if (shadow == shadows_.end()) return nullptr;
  Coordinates at = spot.word->operands;
  at.push_back(exprs_.apply(Op::Div, spot.first_bit, view.packing.bits));
  return exprs_.element(shadow->second, std::move(at));
}

// A shadow adds its slope, and nothing to the value.
Expr Lowerer::field_value(const Fact& view, const Spot& spot) {
  const Expr value = decoded(exprs_, view, exprs_.field(spot.word, spot.first_bit, view.packing.bits));
  const Expr shadow = shadow_of(view, spot);
  if (!shadow) return value;
  const Expr nothing =
      native(exprs_, Op::Sub, view.dtype, {shadow, exprs_.unsimplified(Op::Detach, view.dtype, {shadow})});
  const Expr is_number = native(exprs_, Op::CmpEq, DType::Bool, {nothing, nothing});
  return native(exprs_, Op::Add, view.dtype,
                {value, exprs_.apply(Op::Where, {is_number, nothing, exprs_.constant(view.dtype, 0)})});
}

Expr Lowerer::loaded(Id load, const Coordinates& at) {
  const Statement& statement = analysis_[load];
  const Fact& view = analysis_.facts[statement.operand(0)];
  const Spot spot = place(statement.operand(0), at);
  if (statement.mask() != Id::None) return exprs_.apply(Op::And, {spot.word, element(statement.mask(), {})});
  return view.packing.bits == 0 ? spot.word : field_value(view, spot);
}

Node Lowerer::stored(Id store, const Coordinates& at) {
  const Statement& statement = analysis_[store];
  const Fact& view = analysis_.facts[statement.operand(0)];
  Expr value = broadcast_element(statement.operand(1), at);
  const Expr gate = statement.gate() != Id::None ? broadcast_element(statement.gate(), at) : nullptr;
  const Spot spot = place(statement.operand(0), at);
  Update update{
      .fold = analysis_.commutes(store) ? statement.fold_op() : Op::Invalid,
      .mask = statement.mask() != Id::None ? element(statement.mask(), {}) : nullptr,
      .field = view.packing.bits > 0 ? exprs_.field(spot.word, spot.first_bit, view.packing.bits) : nullptr,
      .is_signed = view.packing.is_signed || statement.choice<bool>(Attr::Signed)};
  const bool loads = statement.accumulates() && update.fold == Op::Invalid;
  if (loads)
    value = native(exprs_, statement.fold_op(), view.dtype,
                   {update.field ? field_value(view, spot) : spot.word, value});
  if (const Expr shadow = shadow_of(view, spot)) {
    const Expr kept = exprs_.variable_for(statement.name, value);
    block_->push_back(make_let(kept, std::exchange(value, kept)));
    block_->push_back(make_store(shadow, value, gate));
  }
  update.term = update.field ? encoded(exprs_, view, value, spot.word->dtype) : value;
  const bool is_plain = update.fold == Op::Invalid && !update.mask && !update.field;
  Node made = is_plain ? make_store(spot.word, value, gate) : make_update(exprs_, spot.word, update, gate);
  made.line = statement.where.line;

  // A load has no gate, so where the gate is what prevents a race, it needs a guard.
  const auto runs_at_once = [&](Id loop) { return is_concurrent(analysis_[loop].kind()); };
  if (!loads || !gate || std::ranges::none_of(analysis_.placement.loops_around(store), runs_at_once))
    return made;
  made.gate = nullptr;
  return make_guard(exprs_, gate, block_of(std::move(made)));
}

void Lowerer::lower_store(Id id) {
  const Statement& store = analysis_[id];
  if (store.deactivates && analysis_.is_sparse(id)) return lower_deactivate(id);
  const Extents shape = analysis_.extents(store.operand(0));
  const auto emit = [&](const Coordinates& at) {
    Node made = stored(id, at);
    block_->push_back(std::move(made));
  };
  if (shape.empty()) return emit({});
  stage(id, store.name, nullptr, [&] {
    nest(
        shape, [&](size_t axis) { return axis_loop(store.name, shape, axis); }, emit);
  });
}

void Lowerer::lower_deactivate(Id id) {
  const Id view = analysis_[id].operand(0);
  Extents box = analysis_.extents(view);
  const Expr corner = place(view, Coordinates(box.size(), exprs_.integer(0))).word;
  Coordinates stretches = corner->operands;
  if (stretches.size() == 1) box = {box.product()};
  box.insert(box.begin(), stretches.size() - box.size(), 1);
  for (size_t axis = 0; axis < box.size(); axis++)
    stretches[axis] = exprs_.stretch(stretches[axis], box[axis]);
  Node& made = block_->emplace_back(
      make_store(exprs_.element(corner->buffer, stretches), exprs_.constant(corner->dtype, 0)));
  made.deactivates = true;
  made.line = analysis_.program.line(id);
}

}  // namespace uir
