// Writes the statements of a program into nested loops, each as far out as its operands allow, and once.
#pragma once

#include <map>
#include <unordered_map>

#include "uir/program.h"

namespace uir {

class ProgramWriter {
 public:
  ProgramWriter() : scopes_(1) {}

  size_t depth() const { return scopes_.size() - 1; }
  size_t depth_of(Id id) const { return notes_[id].depth; }
  const Statement& operator[](Id id) const { return draft_[id]; }

  Id literal(DType dtype, Word bits);
  Attribute integers(Attr key, const std::vector<int64_t>& numbers);

  // Adds a statement to the open loop at `depth`, or to that of its deepest operand.
  Id add(Statement statement, size_t depth);

  // The same, but gives an equal statement if one is in reach. Those of different `version`s are not equal.
  Id add_once(Statement statement, size_t depth = 0, uint64_t version = 0);

  Id open_loop(Statement range);
  Id close_loop(const std::vector<Id>& effects);

  // The open loops that none of `operands` depends on.
  std::vector<Id> ranges_missing_from(const std::vector<Id>& operands) const;

  // Drops what no store needs, and makes the names unique. `new_ids` gets where each statement went.
  Program finish(IdMap<Id>& new_ids);

 private:
  struct Note {
    size_t depth = 0;
    uint64_t open = 0;  // bit d - 1 for the loop at depth d
  };

  struct Scope {
    Id range = Id::None;
    std::vector<Id> lines = {};
    std::unordered_map<std::string, Id> known = {};
  };

  size_t deepest(const Statement& statement, size_t depth) const;

  Program draft_;
  IdMap<Note> notes_;
  std::vector<Scope> scopes_;
  std::map<std::pair<DType, Word>, Id> literals_;
};

}  // namespace uir
