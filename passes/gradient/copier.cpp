#include "passes/gradient/copier.h"

#include "uir/shape_rules.h"

namespace uir::autodiff {
namespace {

bool names_axes(const Attribute& attribute) {
  return attribute.key == Attr::Axis || attribute.key == Attr::Axes;
}

// What a choice of axes rests on. The gradient is written for that choice, so these cannot stay settable.
IdMap<bool> choosers_of_axes(const Program& program) {
  IdMap<bool> chooses(program.size(), false);
  for (Id id : program.ids_backwards()) {
    for (const Operand& operand : program[id].operands)
      chooses[operand.id] = chooses[operand.id] || chooses[id];
    for (const Attribute& attribute : program[id].attributes) {
      if (attribute.key == Attr::Like) continue;
      for (const Operand& item : attribute.items)
        chooses[item.id] =
            chooses[item.id] || chooses[id] || names_axes(attribute) || attribute.key == Attr::Bits;
    }
  }
  return chooses;
}

// The statements whose shapes a `like=` or an `extent` rests on.
IdMap<bool> sources_of_models(const Program& program) {
  IdMap<bool> wanted(program.size(), false);
  for (Id id : program.ids_backwards()) {
    if (program[id].model() != Id::None) wanted[program[id].model()] = true;
    for (const Operand& operand : program[id].operands) wanted[operand.id] = wanted[operand.id] || wanted[id];
  }
  return wanted;
}

}  // namespace

// A statement of the source, as result_shape sees it.
struct Copier::SourceLine {
  const Copier& copier;
  Id id;

  const Statement* operator->() const { return &copier.source_[id]; }
  SourceLine operand(size_t position) const { return {copier, copier.source_[id].operand(position)}; }
  const Sizes& shape() const { return copier.shapes_[id]; }
  Sizes sizes(Attr key, size_t count = 0, int64_t absent = 0) const {
    return copier.sizes(id, key, count, absent);
  }
  Axes axes() const { return copier.source_.axes(id); }
  int64_t fields_in_a_word() const { return copier.source_.fields_in_a_word(id); }
};

Copier::Copier(const Analysis& source, Sketch& sketch)
    : source_(source), sketch_(sketch), copies_(source.program.size()), shapes_(source.program.size()) {
  const IdMap<bool> modelled = sources_of_models(source.program);
  const IdMap<bool> fixed = choosers_of_axes(source.program);
  for (Id id : source.program.ids()) {
    const Category category = source.facts[id].category;
    if (category != Category::Value && category != Category::View) continue;
    label(id);
    if (modelled[id]) shapes_[id] = result_shape(SourceLine{*this, id});
    if (category != Category::Value || source.facts[id].varies) continue;
    if (source[id].op == Op::Literal || (source[id].op == Op::Size && fixed[id])) {
      copies_[id] = sketch.literal(source.dtype(id), source.elements(id)[0]);
    } else if (source[id].op == Op::Extent) {
      Size count = 1;
      for (const size_t axis : source.axes(id)) count = count * shapes_[source[id].model()][axis];
      copies_[id] = sketch.value_of(count);
    } else {
      std::vector<Term> operands;
      for (const Operand& operand : source[id].operands) operands.push_back(copies_[operand.id]);
      copies_[id] = with_operands(id, operands);
      if (source.is_sized(id)) sketch.note_static(copies_[id], source.reach(id).lo().typical());
    }
  }
  for (size_t slot = 0; slot < source.params.size(); slot++) {
    const Id param = source.params[slot];
    label(param);
    copies_[param] =
        sketch.param(slot, source.dtype(param), sizes(param, Attr::Shape), source.strided_axes(param));
  }
}

Sizes Copier::sizes(Id id, Attr key, size_t count, int64_t absent) const {
  const Attribute* attribute = source_[id].find(key);
  if (!attribute) return key == Attr::Shape ? shapes_[source_[id].model()] : Sizes(count, absent);
  Sizes all;
  for (const Operand& item : attribute->items) all.push_back(size(item.id));
  if (attribute->rest)
    all.insert(all.begin() + static_cast<int64_t>(*attribute->rest), source_.shape(id).size() - all.size(),
               0);
  return all;
}

void Copier::label(Id id, const std::string& prefix, const std::string& suffix) {
  sketch_.label(prefix + source_[id].name + suffix, source_[id].where);
}

void Copier::copy(Id id) {
  const Statement& statement = source_[id];
  label(id);
  switch (statement.op) {
    case Op::Param:
    case Op::Group: return;
    case Op::After: copies_[id] = copies_[statement.operand(0)]; return;
    case Op::Range: copies_[id] = sketch_.open_loop(copies_[statement.operand(0)]); return;
    case Op::End: return sketch_.close_loop();
    default: break;
  }
  if (source_.facts[id].category == Category::Value && !source_.facts[id].varies) return;
  std::vector<Term> operands;
  for (const Operand& operand : statement.operands) operands.push_back(copies_[operand.id]);
  copies_[id] = with_operands(id, operands);
}

Term Copier::with_operands(Id id, const std::vector<Term>& operands) {
  const Statement& original = source_[id];
  Statement statement{.op = original.op, .literal_shape = original.literal_shape};
  for (const Term operand : operands) statement.operands.push_back({operand.id});
  for (size_t k = 0; k < original.literals.size(); k++)
    statement.literals.push_back(original.op == Op::Free
                                     ? original.literals[k]
                                     : Literal::of(source_.dtype(id), source_.elements(id)[k]));
  if (info(original.op).allows(Attr::DType))
    statement.attributes.push_back(Attribute::choice(Attr::DType, source_.dtype(id)));
  if (info(original.op).needs(Attr::Shape) && !original.find(Attr::Shape))
    statement.attributes.push_back(sketch_.attribute(Attr::Shape, sizes(id, Attr::Shape)));
  for (Attribute attribute : original.attributes) {
    if (attribute.key == Attr::DType || attribute.key == Attr::Like || attribute.key == Attr::Wide) continue;
    for (Operand& item : attribute.items) item = {copies_[item.id].id};
    statement.attributes.push_back(names_axes(attribute) ? sketch_.attribute(attribute.key, source_.axes(id))
                                   : attribute.rest
                                       ? sketch_.attribute(attribute.key, sizes(id, attribute.key))
                                       : attribute);
  }
  statement.drop(Attr::Zeroed);  // the gradient has other loads and stores
  return sketch_.add(std::move(statement));
}

std::vector<Id> Copier::path_between(Id root, Id id) const {
  std::vector<Id> path;
  for (; id != root; id = source_[id].operand(0)) {
    if (source_[id].op != Op::After) path.push_back(id);
  }
  return path;
}

Term Copier::follow(const std::vector<Id>& path, Term root) {
  for (auto step = path.rbegin(); step != path.rend(); ++step) {
    std::vector<Term> operands = copies_[*step].operands();
    operands[0] = root;
    root = with_operands(*step, operands);
  }
  return root;
}

}  // namespace uir::autodiff
