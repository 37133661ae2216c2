// A Builder's place in its program, and the loops that are open there.
//
// In .uir, dependence alone says where and when a statement runs. To keep the order of the calls, each access
// goes through an `after` that names the last effect on its buffer, and each store names the loops around it.
#pragma once

#include <unordered_map>

#include "api/state/state.h"
#include "uir/v1/builder.h"

namespace uir::v1::detail {

class Cursor {
 public:
  // Opens one below a line of the graph. It hides an earlier one until it is closed.
  static std::shared_ptr<Cursor> open(std::shared_ptr<Graph> graph, Id under);
  void close();

  // The one that is open on the node's program.
  static std::shared_ptr<Cursor> of(const Node& node, Site site);

  Node handle(Id id) const { return Access::node(graph_, id); }
  Graph& graph() const { return *graph_; }

  // A statement with no operands yet, which is to be blamed on the site.
  Statement start(Op op, Site site, std::string name = {});
  uir::Operand operand(const Statement& user, const Operand<>& item);
  Id add(Statement statement);

  Id alloc(Statement statement);
  Id load(const Node& view, Site site);
  void store(const Node& view, const std::vector<Operand<>>& value_and_gate);
  Id open_loop(const Operand<>& bound, LoopKind kind);
  void close_loop(Id range);

  // For all that has been stored. Throws if a loop is still open.
  Id effect(Site site);
  void require_no_open_loop(Site site) const;

  std::shared_ptr<State> new_program;  // if that is what it builds

 private:
  struct Scope {
    Id range = Id::None;
    std::vector<Id> members = {};  // what cannot outlive it
    std::vector<Id> effects = {};  // together they depend on all its stores
    std::set<Id> stored = {};      // buffers
  };

  struct Note {
    size_t depth = 0;   // of the scope that it is a member of
    uint64_t open = 0;  // its open ranges: bit d - 1 for the one at depth d
    bool ended = false;
  };

  Statement part_of(const Statement& whole, Op op, const std::vector<Id>& operands,
                    std::string name = {}) const;
  Id add(Statement statement, size_t depth);
  Id ordered_view(const Statement& access, Id view, uint64_t loops);
  Id joined_effects(const Statement& user);
  void record(Id effect, const std::set<Id>& buffers);
  size_t depth() const { return scopes_.size() - 1; }

  std::shared_ptr<Graph> graph_;
  std::weak_ptr<Cursor> hidden_;
  Id under_ = Id::None;
  uint32_t parent_origin_ = 0;
  bool closed_ = false;
  bool misnested_ = false;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  std::unordered_map<Id, Note> notes_;
  std::unordered_map<Id, Id> last_effect_;  // by buffer
};

Literal literal_of(const Operand<>& number);

}  // namespace uir::v1::detail
