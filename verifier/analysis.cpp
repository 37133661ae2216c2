#include "verifier/analysis.h"

#include "verifier/dependence/address.h"

namespace uir {

std::vector<Id> Placement::loops_around(Id statement) const {
  std::vector<Id> loops;
  for (Id loop = loop_of[statement]; loop != Id::None; loop = loop_of[loop]) loops.push_back(loop);
  std::ranges::reverse(loops);
  return loops;
}

bool Analysis::is_sized(Id id) const {
  return has_interval(id) && dtype(id) == DType::I32 && is_scalar(id) && !facts[id].varies &&
         reach(id).is_exact();
}

std::span<const Word> Analysis::elements(Id id) const {
  return std::span(constants).subspan(facts[id].constant_at, program[id].literals.size());
}

std::vector<int64_t> Analysis::integers(Id id, Attr key, size_t count, int64_t absent) const {
  return sizes(id, key, count, absent).most();
}

Extents Analysis::sizes(Id id, Attr key, size_t count, int64_t absent) const {
  const Statement& statement = program[id];
  const Attribute* attribute = statement.find(key);
  if (!attribute)
    return key == Attr::Shape && statement.model() != Id::None ? extents(statement.model())
                                                               : Extents(count, absent);
  Extents numbers;
  for (const Operand& item : attribute->items) numbers.push_back(reach(item.id).lo());
  if (!attribute->rest) return numbers;
  const int64_t rank = std::ssize(shape(subject_of(id)));
  Extents rest;
  for (int64_t axis = 0; axis < rank; axis++) {
    const auto names_it = [&](const Formula& number) { return number == axis || number == axis - rank; };
    if (key == Attr::Axes ? std::ranges::none_of(numbers, names_it) : axis >= std::ssize(numbers))
      rest.emplace_back(key == Attr::Axes ? axis : 0);
  }
  numbers.insert(numbers.begin() + static_cast<int64_t>(*attribute->rest), rest.begin(), rest.end());
  return numbers;
}

std::vector<size_t> Analysis::strided_axes(Id param) const {
  std::vector<size_t> positions;
  for (int64_t axis : integers(param, Attr::Strided))
    positions.push_back(axis < 0 ? axis + std::ssize(shape(param)) : axis);
  std::ranges::sort(positions);
  return positions;
}

Id Analysis::subject_of(Id id) const {
  const Statement& statement = program[id];
  return statement.op == Op::Iota     ? id
         : statement.op == Op::Extent ? statement.model()
         : statement.op == Op::Origin ? facts[statement.operand(1)].buffer
                                      : statement.operand(0);
}

std::vector<size_t> Analysis::axes(Id id) const {
  const int64_t rank = std::ssize(shape(subject_of(id)));
  std::vector<size_t> positions;
  for (int64_t axis : integers(id, program[id].find(Attr::Axis) ? Attr::Axis : Attr::Axes)) {
    positions.push_back(axis < 0 ? axis + rank : axis);
  }
  return positions;
}

Word Analysis::pad_value(Id pad) const {
  const Attribute* attribute = program[pad].find(Attr::Value);
  if (!attribute) return 0;
  const Id value = attribute->items[0].id;
  return is_constant(program[value].op) ? elements(value)[0] : static_cast<Word>(interval(value).lo);
}

Extents Analysis::scatter_domain(Id scatter) const {
  Extents domain;
  for (const Operand& operand : program[scatter].operands) domain = joint_shape(domain, extents(operand.id));
  return domain;
}

Extents Analysis::taken_by(Id shrink) const {
  const size_t rank = shape(program[shrink].operand(0)).size();
  Extents taken = extents(shrink);
  if (rank == 1) return {taken.product()};
  taken.insert(taken.begin(), rank - taken.size(), 1);
  return taken;
}

std::vector<Shape> Analysis::blocks(Id buffer) const {
  const std::vector<int64_t> all = integers(buffer, Attr::Blocks);
  std::vector<Shape> levels;
  for (auto level = all.begin(); level != all.end(); level += std::ssize(shape(buffer)))
    levels.emplace_back(level, level + std::ssize(shape(buffer)));
  return levels;
}

Shape Analysis::leaf_counts(Id buffer) const {
  Shape counts = leaf_shape(buffer);
  std::ranges::transform(shape(buffer), counts, counts.begin(), std::divides());
  return counts;
}

Id Analysis::leaf_of(Id view) const {
  while (!is_leaf(program[view].op)) {
    if (facts[view].category != Category::View || is_buffer(program[view].op)) return Id::None;
    view = facts[program[view].operand(0)].base;
  }
  return view;
}

bool Analysis::commutes(Id store) const {
  const Statement& statement = program[store];
  if (!statement.accumulates()) return false;
  const Fact& view = facts[statement.operand(0)];
  if (view.packing.bits == 0) return uir::commutes(statement.fold_op(), view.dtype);
  return !is_float(view.dtype) && view.packing.range().holds(interval(statement.operand(1)));
}

double Analysis::scratch_bytes() const {
  double bytes = 0;
  for (Id id : placement.order) bytes += program[id].op == Op::Alloc ? bytes_in(id) : 0;
  return bytes;
}

std::vector<bool> Analysis::stored_slots() const {
  std::vector<bool> stored(params.size());
  for (Id id : placement.order) {
    if (program[id].op == Op::Store && program[facts[id].buffer].op == Op::Param) {
      stored[integers(facts[id].buffer, Attr::Slot)[0]] = true;
    }
  }
  return stored;
}

bool Analysis::is_scalar_form() const {
  return std::ranges::all_of(placement.order, [&](Id id) {
    const Statement& statement = program[id];
    if (statement.op == Op::Extent) return false;
    if (is_packing(statement.op)) return false;
    if (statement.deactivates) return is_sparse(id);
    if (statement.op == Op::Load || statement.op == Op::Store) {
      const Id view = statement.operand(0);
      return is_scalar(view) && (!statement.accumulates() || commutes(id)) &&
             (!is_sparse(id) || leaf_of(view) != Id::None);
    }
    if (facts[id].category == Category::View) {
      if (statement.op == Op::Reshape)
        return is_buffer(program[facts[statement.operand(0)].base].op) &&
               pitches_of(*this, facts[id].buffer, extents(id));
      return !facts[id].free_shape || place_of(*this, id).is_exact;
    }
    if (is_arithmetic(statement.op) && !is_native(statement.op, operand_dtype(id), dtype(id))) return false;
    if (statement.op == Op::Shrink)
      return is_scalar(id) && program[statement.operand(0)].op == Op::Const &&
             !is_scalar(statement.operand(0));
    const OpClass op_class = info(statement.op).op_class;
    return statement.op == Op::Const ||
           (is_scalar(id) && op_class != OpClass::Movement && op_class != OpClass::Fold);
  });
}

bool Analysis::has_sparse() const {
  return std::ranges::any_of(program.ids(), [&](Id id) { return program[id].is_sparse(); });
}

bool Analysis::is_tuned() const {
  return std::ranges::any_of(program.ids(), [&](Id id) { return program[id].op == Op::Tuned; });
}

}  // namespace uir
