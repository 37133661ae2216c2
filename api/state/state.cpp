#include "api/state/state.h"

#include "passes/access/access.h"
#include "passes/loops/blocked_sums.h"
#include "text/strings.h"

namespace uir::v1::detail {

State::State(Origins origins, uir::Program program)
    : history_(std::make_shared<History>(History{std::move(origins)})) {
  become(std::move(program));
}

State::State(Origins origins, Lowered verified)
    : history_(std::make_shared<History>(History{std::move(origins)})),
      graph_(std::make_shared<Graph>(history_, std::move(verified))) {}

State::State(std::shared_ptr<History> history, LoopTree tree)
    : history_(std::move(history)), tree_(std::move(tree)) {}

State State::copy() {
  State other(history_->origins);
  other.graph_ = std::make_shared<Graph>(other.history_, *graph());
  return other;
}

const std::shared_ptr<Graph>& State::graph() {
  if (!graph_) graph_ = std::make_shared<Graph>(history_, for_emitter());
  return graph_;
}

Lowered State::for_emitter() {
  if (graph_) return graph_->for_emitter();
  history_->computed.proofs++;
  return for_library([&] { return to_program(*tree_); });
}

LoopTree State::tree() {
  if (has_tree()) return *tree_;
  LoopTree tree = uir::lower(graph_->proved().analysis);
  lower_access(tree);
  block_sums(*tree.exprs, tree.body);
  return tree;
}

void State::become(LoopTree tree) {
  tree_ = std::move(tree);
  graph_.reset();
}

void State::become(uir::Program program) {
  graph_ = std::make_shared<Graph>(history_, std::move(program));
  tree_.reset();
}

Node Access::node(std::shared_ptr<Graph> graph, Id id) {
  Node node;
  node.graph_ = std::move(graph);
  node.id_ = static_cast<uint32_t>(id);
  return node;
}

const std::shared_ptr<Graph>& Access::graph(const Node& node, Site site) {
  if (!node.graph_)
    throw usage_error(site, "this handle is empty: it was never assigned, or has been moved from");
  return node.graph_;
}

Id Access::id_in(const Graph& graph, const Node& node, Site site) {
  const Graph& own = *Access::graph(node, site);
  const std::string name = own.statements().spelling(id(node));
  if (&own != &graph)
    throw usage_error(site, "{} belongs to another program, or to this one before a pass rewrote it", name);
  if (!graph.lines().has(id(node)) && graph[id(node)].op != Op::Literal)
    throw usage_error(site, "{} has been erased", name);
  return id(node);
}

Program Access::program(std::shared_ptr<State> state) {
  Program program;
  program.state_ = std::move(state);
  return program;
}

const std::shared_ptr<State>& Access::state(const Program& program) {
  if (!program.state_) throw usage_error(kNowhere, "this Program has been moved from");
  return program.state_;
}

Op find_op(std::string_view name, Site site) {
  if (const std::optional<Op> op = op_named(name)) return *op;
  throw usage_error(site, "there is no op '{}'", excerpt(name));
}

Attr find_attribute(std::string_view name, Site site) {
  if (const std::optional<Attr> key = attr_named(name)) return *key;
  throw usage_error(site, "there is no attribute '{}'", excerpt(name));
}

}  // namespace uir::v1::detail
