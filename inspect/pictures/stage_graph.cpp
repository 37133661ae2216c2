// Walks the statements in order, and follows what each variable and accumulator has taken in.
#include "inspect/pictures/stage_graph.h"

#include "passes/tree/measure.h"

namespace uir {
namespace {

class StageGrapher {
 public:
  StageGrapher(const Analysis& analysis, const LoopTree& tree)
      : analysis_(analysis), tree_(tree), facts_(loop_facts(analysis, tree)) {
    for (const Id id : analysis.placement.order) named_["%" + analysis[id].name] = id;
  }

  std::vector<StageNode> run() {
    for_each_execution(tree_.body, std::nullopt,
                       [&](const Node& statement, const std::vector<const Node*>& loops, double times) {
                         visit(statement, loops, times);
                       });
    for (size_t k = 0; k < nodes_.size(); k++) {
      const auto stage = std::ranges::find(facts_.stages, stages_[k], &StageFacts::name);
      if (!stages_[k].empty() && stage != facts_.stages.end() && stage->elements > 0)
        describe(nodes_[k], *stage);
    }
    return in_order();
  }

 private:
  using Sources = std::set<size_t>;

  size_t node_for(const Buffer& buffer, bool stores) {
    const auto written = indices_.find({buffer.name, true});
    if (written != indices_.end()) return written->second;
    stores = stores || buffer.op != Op::Param;
    const auto [entry, is_new] = indices_.try_emplace({buffer.name, stores}, nodes_.size());
    if (is_new) {
      using Role = StageNode::Role;
      const Role role = buffer.op != Op::Param ? Role::Scratch : stores ? Role::Output : Role::Input;
      StageNode& node =
          nodes_.emplace_back(StageNode{"%" + buffer.name, role, buffer.dtype, buffer.shape.most()});
      const auto alloc = std::ranges::find(facts_.buffers, buffer.name, &BufferFacts::name);
      if (alloc != facts_.buffers.end()) node.stored_at = alloc->loop;
      stages_.emplace_back();
    }
    return entry->second;
  }

  void visit(const Node& statement, const std::vector<const Node*>& loops, double times) {
    const std::string& stage = stage_of(loops).name();
    Sources sources;
    for (const Expr part : parts_of(expressions_of(statement))) {
      const bool loads = part->op == Op::Load && part->buffer->op != Op::Const;
      if (loads && !is_accumulator(*part->buffer)) {
        const size_t source = node_for(*part->buffer, false);
        sources.insert(source);
        loads_[{stage, source}] += times;
      } else if (loads || part->is_variable()) {
        const Sources& carried = carried_[loads ? static_cast<const void*>(part->buffer) : part];
        sources.insert(carried.begin(), carried.end());
      }
    }
    if (!statement.is_store()) return carried_[statement.variable].merge(sources);
    if (is_accumulator(*statement.place->buffer)) return carried_[statement.place->buffer].merge(sources);

    const size_t own = node_for(*statement.place->buffer, true);
    stages_[own] = stage;
    for (const size_t source : sources) nodes_[own].sources[source] = 0;
    for (const Node* loop : loops) {
      if (stage.empty() || loop->name() == stage) break;
      if (!loop->is_stage() && loop->loop.id) nodes_[own].computed_at = loop->name();
    }
  }

  void describe(StageNode& node, const StageFacts& stage) {
    for (auto& [source, loads] : node.sources) loads = loads_[{stage.name, source}] / stage.elements;
    if (!named_.contains(stage.name)) return;
    const Id id = named_[stage.name];
    node.ops = fused_ops(id);
    if (node.name != stage.name) return;
    node.recomputation = stage.elements / stage.needed;
    if (!node.computed_at.empty()) node.held = node.shape;
    node.shape = analysis_.shape(id);
  }

  // The ops of the tensor statements between a stage and the buffers that it reads, each named once.
  std::vector<std::string> fused_ops(Id stage) const {
    std::set<Id, std::greater<>> reached = {stage};
    for (const Id id : reached) {  // operands are older, so they are still to come
      for (const Operand& operand : analysis_[id].operands) {
        const Statement& source = analysis_[operand.id];
        if (analysis_.facts[operand.id].category == Category::Value && source.op != Op::Load &&
            analysis_.facts[operand.id].from_load && !indices_.contains({source.name, true}))
          reached.insert(operand.id);
      }
    }
    std::vector<std::string> ops;
    for (auto id = reached.rbegin(); id != reached.rend(); ++id) {
      const std::string op(name_of(analysis_[*id].op));
      if (analysis_[*id].op != Op::Store && std::ranges::count(ops, op) == 0) ops.push_back(op);
    }
    return ops;
  }

  // A depth-first walk from the last node puts sources first, and finds the edges that close a cycle.
  std::vector<StageNode> in_order() const {
    std::vector<StageNode> sorted;
    std::map<size_t, std::optional<size_t>> places;  // nothing while a node's sources are being placed
    const std::function<void(size_t)> place = [&](size_t k) {
      if (!places.try_emplace(k).second) return;
      StageNode node = nodes_[k];
      node.sources.clear();
      for (const auto& [source, loads] : nodes_[k].sources) {
        place(source);
        if (const std::optional<size_t> at = places[source]) node.sources[*at] = loads;
      }
      places[k] = sorted.size();
      sorted.push_back(std::move(node));
    };
    for (size_t k = 0; k < nodes_.size(); k++) {
      if (nodes_[k].role == StageNode::Role::Output) place(k);
    }
    return sorted;
  }

  const Analysis& analysis_;
  const LoopTree& tree_;
  LoopFacts facts_;
  std::map<std::string, Id> named_;
  std::vector<StageNode> nodes_;
  std::vector<std::string> stages_;                         // that store to each node
  std::map<std::pair<std::string, bool>, size_t> indices_;  // by name, and whether it is stored to
  std::map<std::pair<std::string, size_t>, double> loads_;  // by stage and source
  std::map<const void*, Sources> carried_;                  // by variable or accumulator
};

}  // namespace

std::vector<StageNode> stage_graph(const Analysis& analysis, const LoopTree& tree) {
  return StageGrapher(analysis, tree).run();
}

}  // namespace uir
