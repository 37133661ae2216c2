#include "passes/tree/program_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "uir/key.h"

namespace uir {

Id ProgramWriter::literal(DType dtype, Word bits) {
  const auto [entry, fresh] = literals_.try_emplace({dtype, bits}, static_cast<Id>(count()));
  if (fresh) draft_.push_back({.op = Op::Literal, .literals = {Literal::of(dtype, bits)}});
  return entry->second;
}

Attribute ProgramWriter::integers(Attr key, const std::vector<int64_t>& numbers) {
  Attribute attribute{key};
  for (int64_t number : numbers) attribute.items.push_back({literal(DType::I32, static_cast<Word>(number))});
  return attribute;
}

Id ProgramWriter::keep(Statement statement, size_t depth) {
  if (statement.op == Op::Range) texts_.emplace_back();
  draft_.push_back(std::move(statement));
  return texts_[depth].lines.emplace_back(static_cast<Id>(count() - 1));
}

// A link stands for no line of the source.
Id ProgramWriter::add_link(Statement statement, size_t depth) {
  statement.where = {};
  return add_once(std::move(statement), depth);
}

Id ProgramWriter::add_once(Statement statement, size_t depth, uint64_t version) {
  std::string key;
  add_to_key(key, statement.op);
  add_to_key(key, version);
  for (const Operand& operand : statement.operands) add_to_key(key, operand.id);
  for (const Attribute& attribute : statement.attributes) {
    add_to_key(key, Id::None);
    add_to_key(key, attribute.key);
    add_to_key(key, attribute.word);
    for (const Operand& item : attribute.items) add_to_key(key, item.id);
  }
  for (const Literal& literal : statement.literals) key.append(",").append(literal.text);
  for (int64_t extent : statement.literal_shape) add_to_key(key, extent);
  const auto [entry, fresh] = texts_[deepest(statement, depth)].known.try_emplace(std::move(key));
  if (fresh) entry->second = add(std::move(statement), depth);
  return entry->second;
}

void ProgramWriter::leave_loop() {
  close_loop();
  const std::vector<Id> lines = std::move(texts_.back().lines);
  texts_.pop_back();
  texts_.back().lines.insert(texts_.back().lines.end(), lines.begin(), lines.end());
}

Program ProgramWriter::finish() {
  IdMap<bool> needed(count(), false);
  for (auto id = order().rbegin(); id != order().rend(); ++id) {
    if (is_root(statement(*id).op)) needed[*id] = true;
    if (needed[*id]) for_each_use(statement(*id), [&](Id used) { needed[used] = true; });
  }

  Program program;
  final_ids_ = IdMap<Id>(count(), Id::None);
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, int> last_suffix;
  for (Id id : order()) {
    if (!needed[id]) continue;
    Statement moved = std::move(draft_[index_of(id)]);
    std::ranges::replace(moved.name, '.', '_');
    for (const std::string stem = moved.name; !taken.insert(moved.name).second;) {
      moved.name = fmt::format("{}_{}", stem, ++last_suffix[stem] + 1);
    }
    for_each_use(moved, [&](Id& used) {  // a literal has one user, so each use gets a copy
      used = statement(used).op == Op::Literal ? program.add(statement(used)) : final_ids_[used];
    });
    final_ids_[id] = program.add(std::move(moved));
  }
  return program;
}

}  // namespace uir
