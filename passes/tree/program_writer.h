// The builder for passes. It writes each statement as far out as its operands allow, and once.
#pragma once

#include <deque>

#include "uir/program_builder.h"

namespace uir {

class ProgramWriter : public ProgramBuilder {
 public:
  const Statement& statement(Id id) const override { return draft_[index_of(id)]; }  // it never moves
  size_t count() const { return draft_.size(); }

  // The statements so far, literals aside, in running order. No loop may be open.
  const std::vector<Id>& order() const { return texts_[0].lines; }

  Id literal(DType dtype, Word bits);
  Attribute integers(Attr key, const std::vector<int64_t>& numbers);

  // As `add`, but gives an equal statement if one is in reach. Those of different `version`s are not equal.
  Id add_once(Statement statement, size_t depth = 0, uint64_t version = 0);

  // Closes the open loop, and puts its text in its place.
  void leave_loop();

  // Drops what no store needs, and makes the names unique.
  Program finish();
  Id final_id(Id id) const { return final_ids_[id]; }  // in that program

 private:
  // Of the top level, and of each open loop.
  struct Text {
    std::vector<Id> lines = {};
    std::unordered_map<std::string, Id> known = {};
  };

  Id keep(Statement statement, size_t depth) override;
  Id add_link(Statement statement, size_t depth) override;

  std::deque<Statement> draft_;
  std::vector<Text> texts_ = std::vector<Text>(1);
  std::map<std::pair<DType, Word>, Id> literals_;
  IdMap<Id> final_ids_;
};

}  // namespace uir
