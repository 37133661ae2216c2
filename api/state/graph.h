// A program that can be edited, and the manager of its analyses. graph.cpp has the edits, each of which drops
// just the analyses that rest on what it changes; analysis_cache.cpp computes them on demand.
//
//   types and intervals  <-  placement  <-  dependences          the proof: rests on everything
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "api/state/line_order.h"
#include "api/state/origins.h"
#include "passes/tree/to_program.h"
#include "uir/v1/passes.h"

namespace uir::v1::detail {

class Cursor;

// What all the forms that a program passes through have in common.
struct History {
  Origins origins;
  Analyses::Counts computed = {};
};

// The verifier wants Ids that rise from line to line, so it is given a copy.
struct Renumbered {
  Analysis analysis;
  IdMap<Id> copy_of = {};
  IdMap<Id> original_of = {};
  std::vector<uir::Diagnostic> warnings = {};
};

class Graph {
 public:
  Graph(std::shared_ptr<History> history, uir::Program program);
  Graph(std::shared_ptr<History> history, Lowered verified);
  Graph(std::shared_ptr<History> history, const Graph& other);

  const Statement& operator[](Id id) const { return draft_.program[id]; }
  const uir::Program& statements() const { return draft_.program; }
  const LineOrder& lines() const { return lines_; }
  std::vector<Id> users(Id id) const;
  History& history() const { return *history_; }
  bool is_edited() const { return edited_; }

  // Edits.
  Id add_literal(Literal literal, Span where);
  Id insert(Statement statement, Id under);  // throws, and inserts nothing, if it cannot be typed
  void erase(Id id);
  void replace_uses(Id old, Id replacement);
  void set_kind(Id range, uir::LoopKind kind);
  void rename(Id id, const std::string& name);
  uint32_t own_origin(Id id);  // one that no other statement has

  // Analyses. Each throws if the program has an error that stands in its way.
  const Analysis& typed();
  const Renumbered& placed();
  bool is_independent(Id range);
  const Renumbered& proved();
  Lowered for_emitter();

  uir::Program in_line_order() const { return renumbered().analysis.program; }

  std::weak_ptr<Cursor> cursor;  // of the open Builder

 private:
  void take_lines();
  std::string free_name(const std::string& name);
  void changed_labels();
  void changed_structure();
  Renumbered renumbered() const;
  void reject_errors(const Diagnostics& diagnostics) const;

  std::shared_ptr<History> history_;
  Analysis draft_;  // every statement that there ever was, with its facts if `typed_`
  LineOrder lines_;
  std::unordered_set<std::string> names_;
  std::unordered_map<std::string, size_t> repeats_;  // how often each name has needed a number
  std::set<std::string> notes_;                      // when it was lowered
  bool claims_zeros_unseen_ = true;                  // some alloc may say zeroed=false
  bool edited_ = false;
  bool shares_origins_ = false;

  bool typed_ = false;
  std::shared_ptr<const Renumbered> placed_;
  std::map<Id, bool> independent_;
  std::shared_ptr<const Renumbered> proved_;
};

}  // namespace uir::v1::detail
