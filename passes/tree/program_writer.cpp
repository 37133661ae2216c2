#include "passes/tree/program_writer.h"

#include <algorithm>
#include <unordered_set>

#include "uir/error.h"
#include "verifier/analysis.h"

#include "uir/key.h"

namespace uir {

Id ProgramWriter::literal(DType dtype, Word bits) {
  const auto [entry, fresh] = literals_.try_emplace({dtype, bits});
  if (fresh) {
    entry->second = draft_.add_literal(Literal::of(dtype, bits));
    notes_.add({});
  }
  return entry->second;
}

Attribute ProgramWriter::integers(Attr key, const std::vector<int64_t>& numbers) {
  Attribute attribute{key};
  for (int64_t number : numbers) attribute.items.push_back({literal(DType::I32, static_cast<Word>(number))});
  return attribute;
}

size_t ProgramWriter::deepest(const Statement& statement, size_t depth) const {
  for (const Operand& operand : statement.operands) depth = std::max(depth, depth_of(operand.id));
  return depth;
}

Id ProgramWriter::add(Statement statement, size_t depth) {
  Note note{deepest(statement, depth)};
  for (const Operand& operand : statement.operands) note.open |= notes_[operand.id].open;
  notes_.add(note);
  return scopes_[note.depth].lines.emplace_back(draft_.add(std::move(statement)));
}

Id ProgramWriter::add_once(Statement statement, size_t depth, uint64_t version) {
  std::string key;
  add_to_key(key, statement.op);
  add_to_key(key, version);
  for (const Operand& operand : statement.operands) add_to_key(key, operand.id);
  for (const Attribute& attribute : statement.attributes) {
    add_to_key(key, attribute.word);
    for (const Operand& item : attribute.items) add_to_key(key, item.id);
  }
  const auto [entry, fresh] = scopes_[deepest(statement, depth)].known.try_emplace(std::move(key));
  if (fresh) entry->second = add(std::move(statement), depth);
  return entry->second;
}

Id ProgramWriter::open_loop(Statement range) {
  if (depth() == kMaxLoopDepth) {
    throw limit_error("line {} would need more loops than the limit of {} nested loops", range.where.line,
                      kMaxLoopDepth);
  }
  scopes_.emplace_back();
  const Id id = scopes_.back().range = add(std::move(range), depth());
  notes_[id].open |= uint64_t{1} << (depth() - 1);
  return id;
}

Id ProgramWriter::close_loop(const std::vector<Id>& effects) {
  const Id range = scopes_.back().range;
  Statement group{.op = Op::Group, .name = draft_[range].name + "_body"};
  for (Id effect : effects) group.operands.push_back({effect});
  const Id body = effects.size() == 1 ? effects[0] : add(std::move(group), depth());
  const Id end =
      add({.op = Op::End, .name = "end_" + draft_[range].name, .operands = {{body}, {range}}}, depth());
  notes_[end] = {depth() - 1, notes_[end].open & ~(uint64_t{1} << (depth() - 1))};
  const std::vector<Id> lines = std::move(scopes_.back().lines);
  scopes_.pop_back();
  scopes_.back().lines.insert(scopes_.back().lines.end(), lines.begin(), lines.end());
  return end;
}

std::vector<Id> ProgramWriter::ranges_missing_from(const std::vector<Id>& operands) const {
  uint64_t open = 0;
  for (Id operand : operands) open |= notes_[operand].open;
  std::vector<Id> missing;
  for (size_t level = 1; level <= depth(); level++) {
    if ((open >> (level - 1) & 1) == 0) missing.push_back(scopes_[level].range);
  }
  return missing;
}

Program ProgramWriter::finish(IdMap<Id>& new_ids) {
  IdMap<bool> needed(draft_.size(), false);
  for (Id id : draft_.ids_backwards()) {
    if (draft_[id].op == Op::Param || is_effect(draft_[id].op)) needed[id] = true;
    if (!needed[id]) continue;
    for (const Operand& operand : draft_[id].operands) needed[operand.id] = true;
    for (const Attribute& attribute : draft_[id].attributes) {
      for (const Operand& item : attribute.items) needed[item.id] = true;
    }
  }

  Program program;
  new_ids = IdMap<Id>(draft_.size(), Id::None);
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, int> last_suffix;
  const auto move_over = [&](Operand& operand) {  // a literal has one user, so each use gets a copy
    operand.id = draft_[operand.id].op == Op::Literal ? program.add(draft_[operand.id]) : new_ids[operand.id];
  };
  for (Id id : scopes_[0].lines) {
    if (!needed[id]) continue;
    Statement statement = std::move(draft_[id]);
    for (const std::string stem = statement.name; !taken.insert(statement.name).second;) {
      statement.name = fmt::format("{}_{}", stem, ++last_suffix[stem] + 1);
    }
    std::ranges::for_each(statement.operands, move_over);
    for (Attribute& attribute : statement.attributes) std::ranges::for_each(attribute.items, move_over);
    new_ids[id] = program.add(std::move(statement));
  }
  return program;
}

}  // namespace uir
