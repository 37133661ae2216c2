// The typing rules of declarations, loops, memory and arithmetic.
#include "verifier/types/typer.h"

#include <fmt/core.h>

#include "interval/rules.h"

namespace uir {

void infer_types(Analysis& analysis, Diagnostics& diagnostics) {
  analysis.facts = IdMap<Fact>(analysis.program.size());
  analysis.constants.clear();
  analysis.free_sizes.clear();
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op != Op::Literal) Typer(analysis, diagnostics, id).run();  // a literal's user types it
  }
}

void Typer::run() {
  if (is_effect(statement_.op)) fact_.category = Category::Effect;
  fact_.base = id_;
  try {
    apply_rule();
  } catch (const Abandon&) {
    fact_.faulty = true;
  }
  fact_.varies = statement_.op == Op::Range || reads_buffer(statement_.op);
  fact_.from_load = reads_buffer(statement_.op);
  if (statement_.op == Op::Range || is_effect(statement_.op)) return;
  for (const Operand& operand : statement_.operands) {
    fact_.varies |= analysis_.facts[operand.id].varies;
    fact_.from_load |= analysis_.facts[operand.id].from_load;
  }
}

void Typer::apply_rule() {
  switch (statement_.op) {
    case Op::Invalid: throw Abandon();
    case Op::Param:
    case Op::Alloc: return buffer();
    case Op::Const:
    case Op::Size: return constant();
    case Op::Free: return free_size();
    case Op::Tuned: return give(Category::Declaration, DType::Bool, {});
    case Op::Range: return range();
    case Op::End: return end();
    case Op::Load: return load();
    case Op::Store: return statement_.deactivates ? deactivate() : store();
    case Op::Leaves: return leaves();
    case Op::Origin: return leaf_origin();
    case Op::Lookup:
    case Op::Activate: return leaf();
    case Op::After: return after();
    case Op::Group:
      for (const Operand& effect : statement_.operands) expect(effect, Category::Effect);
      return;
    default: return is_arithmetic(statement_.op) ? arithmetic() : tensor_rule();
  }
}

void Typer::buffer() {
  const DType dtype = dtype_attribute();
  give(Category::View, dtype, shape_attribute());
  fact_.buffer = id_;
  integers(Attr::Slot);
  axes(Attr::Strided, fact_.shape.size());
  if (!statement_.operands.empty()) expect_range(operand(0));
  if (!statement_.is_sparse()) return;
  fact_.category = Category::Unknown;  // so that nothing asks about blocks that are wrong
  check_blocks();
  fact_.category = Category::View;
}

void Typer::constant() {
  DType dtype = DType::Bool;
  for (const Literal& literal : statement_.literals) dtype = std::max(dtype, literal.default_dtype());
  set_elements(id_, statement_.op == Op::Size ? DType::I32 : dtype_attribute(dtype), statement_.where);
}

void Typer::free_size() {
  const std::optional<FreeSize> size = uir::free_size(analysis_.program, id_);
  if (!size)
    fail(Code::Type, statement_.where,
         "a free size's numbers are integer literals that fit in i32, and its multiple is positive");
  for (const Attribute& attribute : statement_.attributes) integers(attribute.key);
  if (!size->allows(size->typical))
    fail(Code::Shape, statement_.where,
         fmt::format("the typical value {} is not {}", size->typical, size->range_text()));
  if (analysis_.free_sizes.size() == kMaxFreeSizes)
    fail(Code::Limit, statement_.where,
         fmt::format("too many sizes are free: the limit is {}", kMaxFreeSizes));
  analysis_.free_sizes.push_back(*size);
  give(Category::Value, DType::I32, {}, Reach::exactly(Formula(*size)));
}

void Typer::range() {
  const Fact& bound = value(operand(0), DType::I32);
  if (bound.dtype != DType::I32) {
    fail(Code::Type, operand(0).where,
         fmt::format("a loop's bound must be i32, but {} is {}", spelling(operand(0)), name_of(bound.dtype)),
         {fmt::format("help: convert it with cast {} dtype=i32", spelling(operand(0)))});
  }
  expect_scalar(operand(0), "a loop's bound");
  integers(Attr::Threads);
  give(Category::Value, DType::I32, {}, counter_reach(bound.reach()));
  if (statement_.kind() == LoopKind::Unroll && !analysis_.is_static(operand(0).id)) {
    fail(Code::Loop, operand(0).where,
         fmt::format("kind=unroll needs a static bound, and {} is not static", spelling(operand(0))),
         {"a static value depends on no range and no load, and its interval is one point"});
  }
}

void Typer::end() {
  expect_range(operand(1));
  expect(operand(0), Category::Effect);
}

void Typer::load() {
  const Fact& view = expect(operand(0), Category::View);
  check_mask(view);
  Reach reach{view.packing.bits > 0 ? view.packing.range() : Interval::whole(view.dtype)};
  if (statement_.mask() != Id::None) {
    const std::array both = {reach, analysis_.reach(statement_.mask())};
    const Derived kept =
        derive(Op::And, view.dtype, view.dtype, std::array{both[0].interval, both[1].interval});
    reach = reach_of(Op::And, kept, both);
  }
  give(Category::Value, view.dtype, view.extents(), reach);
  fact_.buffer = view.buffer;
}

void Typer::store() {
  const Fact& view = expect(operand(0), Category::View);
  fact_.buffer = view.buffer;
  if (const DType dtype = value(operand(1), view.dtype).dtype; dtype != view.dtype) {
    fail(Code::Type, operand(1).where,
         fmt::format("{} holds {}, but {} is {}", spelling(operand(0)), name_of(view.dtype),
                     spelling(operand(1)), name_of(dtype)),
         {origin(operand(1)), fmt::format("help: nothing converts by itself; use cast {} dtype={}",
                                          spelling(operand(1)), name_of(view.dtype))});
  }
  if (statement_.gate() != Id::None) condition(operand(2), "a gate");
  if (statement_.accumulates()) check_fold_op(view.dtype);
  check_mask(view);
  check_leaf_use();
  for (const Operand& source : std::span(statement_.operands).subspan(1)) {
    const Extents shape = analysis_.extents(source.id);
    if (broadcast(view.extents(), shape) == view.extents()) continue;
    fail(Code::Shape, source.where,
         fmt::format("shape {} does not broadcast to the view's shape {}", list_text(shape),
                     list_text(view.extents())),
         {origin(source), origin(operand(0))});
  }
}

void Typer::after() {
  const Fact& view = expect(operand(0), Category::View);
  give(Category::View, view.dtype, view.extents());
  fact_.buffer = view.buffer;
  fact_.base = view.base;
  fact_.packing = view.packing;
  for (const Operand& dep : std::span(statement_.operands).subspan(1)) {
    if (analysis_[dep.id].op != Op::Range) expect(dep, Category::Effect);
  }
}

// The dtype that a cast or a bitcast gives. Its operand is typed too.
DType Typer::conversion(const Operand& source) {
  if (statement_.find(Attr::Wide)) {
    if (statement_.attributes.size() > 1)
      fail(Code::Syntax, where(Attr::Wide), "wide= chooses the dtype, so it stands alone");
    const DType own = value(source).dtype;
    return bytes_of(own) >= 4 || !statement_.choice<bool>(Attr::Wide) ? own
           : is_float(own)                                            ? DType::F32
                                                                      : DType::I32;
  }
  const DType target = dtype_attribute();
  const Statement& defined = analysis_[source.id];
  const bool direct =
      statement_.op == Op::Cast && defined.op == Op::Literal && defined.literals[0].as(target);
  const DType dtype = value(source, direct ? std::optional(target) : std::nullopt).dtype;
  if (statement_.op == Op::Bitcast && (target == DType::Bool || bytes_of(target) != bytes_of(dtype))) {
    fail(Code::Type, where(Attr::DType),
         fmt::format("bitcast needs two number types of one width, not {} and {}", name_of(dtype),
                     name_of(target)),
         {origin(source), "help: cast converts a value; bitcast keeps its bits"});
  }
  return target;
}

void Typer::arithmetic() {
  const Op op = statement_.op;
  std::span<const Operand> combined = statement_.operands;
  if (op == Op::Where) {
    condition(operand(0), "the condition of where");
    combined = combined.subspan(1);
  }
  const DType given = is_conversion(op) ? conversion(operand(0)) : common_dtype(combined);
  const DType dtype = analysis_.operand_dtype(id_);
  if (!holds(info(op).domain, dtype)) {
    fail(Code::Type, operand(0).where,
         fmt::format("{} works on {}, but {} is {}", op_name(), name_of(info(op).domain),
                     spelling(operand(0)), name_of(dtype)),
         {origin(operand(0)), origin(operand(0)).empty() && info(op).domain == Domain::Floats
                                  ? "help: a float literal has a point, as in 4.0"
                                  : "help: nothing converts by itself; use cast"});
  }
  const DType result = is_comparison(op) ? DType::Bool : given;
  std::array<Interval, 3> intervals{};
  std::array<Reach, 3> reaches{};
  const size_t count = statement_.operands.size();
  for (size_t k = 0; k < count; k++) intervals[k] = (reaches[k] = analysis_.reach(operand(k).id)).interval;
  const Derived derived = derive(op, dtype, result, intervals);
  give(Category::Value, result, common_shape(statement_.operands),
       reach_of(op, dtype, result, derived, std::span(reaches).first(count)));
  fact_.may_wrap = derived.may_wrap;
}

}  // namespace uir
