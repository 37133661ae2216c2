// What stands behind the public handles.
//
// A program is held as statements, which handles name, or as a loop tree, which the library's passes rewrite.
// Each form is made from the other only when it is asked for, so a run of tree passes costs no conversion.
#pragma once

#include "api/state/errors.h"
#include "api/state/graph.h"
#include "passes/schedule/apply.h"

namespace uir::v1::detail {

class State {
 public:
  explicit State(Origins origins = {}, uir::Program program = {});
  State(Origins origins, Lowered verified);
  State(std::shared_ptr<History> history, LoopTree tree);

  State copy();
  std::shared_ptr<State> with(LoopTree tree) const {
    return std::make_shared<State>(history_, std::move(tree));
  }
  History& history() const { return *history_; }

  const std::shared_ptr<Graph>& graph();
  Lowered for_emitter();
  LoopTree tree();

  // These end the life of all handles.
  void become(LoopTree tree);
  void become(uir::Program program);

  bool shows_steps = false;  // whether after_pass is also told of the steps within lower and the schedulers

 private:
  bool has_tree() const { return tree_ && !(graph_ && graph_->is_edited()); }

  std::shared_ptr<History> history_;
  std::shared_ptr<Graph> graph_;
  std::optional<LoopTree> tree_;
};

// The way in to the handles' private members.
struct Access {
  static Node node(std::shared_ptr<Graph> graph, Id id);
  static Id id(const Node& node) { return static_cast<Id>(node.id_); }
  static const std::shared_ptr<Graph>& graph(const Node& node, Site site = kNowhere);

  // Throws unless the node is a line or a literal of this graph.
  static Id id_in(const Graph& graph, const Node& node, Site site = kNowhere);

  static Program program(std::shared_ptr<State> state);
  static const std::shared_ptr<State>& state(const Program& program);

  template <class AnyBuilder>
  static const std::shared_ptr<Cursor>& cursor(const AnyBuilder& builder) {
    return builder.cursor_;
  }
};

// The public enums list the same things in the same order.
static_assert(static_cast<int>(DType::BF16) == static_cast<int>(uir::DType::BF16));
static_assert(static_cast<int>(LoopKind::Thread) == static_cast<int>(uir::LoopKind::Thread));
inline uir::DType inner(DType dtype) { return static_cast<uir::DType>(dtype); }
inline uir::LoopKind inner(LoopKind kind) { return static_cast<uir::LoopKind>(kind); }

// Throw if there is none.
Op find_op(std::string_view name, Site site = kNowhere);
Attr find_attribute(std::string_view name, Site site = kNowhere);

}  // namespace uir::v1::detail
