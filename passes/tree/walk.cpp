#include "passes/tree/walk.h"

#include <atomic>

namespace uir {
namespace {

void collect_parts(Expr expr, uint64_t walk, std::vector<Expr>& parts) {
  if (std::exchange(expr->last_walk, walk) == walk) return;
  for (Expr operand : expr->operands) collect_parts(operand, walk, parts);
  parts.push_back(expr);
}

template <class Test>
bool finds_variable(Expr expr, uint64_t mask, Test test, std::unordered_set<Expr>& seen) {
  if ((expr->variables & mask) == 0) return false;
  if (expr->is_variable()) return test(expr);
  return seen.insert(expr).second && std::ranges::any_of(expr->operands, [&](Expr operand) {
           return finds_variable(operand, mask, test, seen);
         });
}

void collect_accesses(Nodes nodes, std::vector<const Node*>& loops, std::vector<Access>& accesses) {
  for (const Node& node : nodes) {
    for (Expr part : parts_of(expressions_of(node))) {
      if (part->op == Op::Load && part->buffer->op != Op::Const)
        accesses.push_back({part, &node, false, loops});
    }
    if (node.is_store()) accesses.push_back({node.place, &node, true, loops});
    loops.push_back(&node);
    collect_accesses(node.body, loops, accesses);
    loops.pop_back();
  }
}

}  // namespace

void for_each_node(Nodes nodes, const std::function<void(const Node&)>& visit) {
  for (const Node& node : nodes) {
    visit(node);
    for_each_node(node.body, visit);
  }
}

bool any_node(Nodes nodes, const std::function<bool(const Node&)>& test) {
  return std::ranges::any_of(nodes,
                             [&](const Node& node) { return test(node) || any_node(node.body, test); });
}

void for_each_block(Block& block, const std::function<void(Block&)>& change) {
  for (Node& node : block) {
    if (node.is_loop()) for_each_block(node.body, change);
  }
  change(block);
}

size_t replace_loops(Block& block, const std::function<bool(const Node&)>& test,
                     const std::function<Block(Node)>& replace) {
  size_t count = 0;
  for (auto node = block.begin(); node != block.end();) {
    if (!node->is_loop() || !test(*node)) {
      count += replace_loops((node++)->body, test, replace);
      continue;
    }
    Block made = replace(std::move(*node));
    count++;
    if (made.size() == 1) {  // the usual case moves no other node
      *node++ = std::move(made[0]);
    } else {
      node = block.insert(block.erase(node), std::make_move_iterator(made.begin()),
                          std::make_move_iterator(made.end())) +
             std::ssize(made);
    }
  }
  return count;
}

std::vector<Expr> expressions_of(const Node& node) {
  std::vector<Expr> roots = node.place ? node.place->operands : std::vector<Expr>();
  if (node.value) roots.push_back(node.value);
  if (node.gate) roots.push_back(node.gate);
  if (node.update.is_shared()) roots.push_back(node.update.term);  // which the value may have simplified away
  return roots;
}

std::vector<Expr> parts_of(const std::vector<Expr>& roots) {
  static std::atomic<uint64_t> walks = 0;
  const uint64_t walk = ++walks;
  std::vector<Expr> parts;
  for (Expr root : roots) collect_parts(root, walk, parts);
  return parts;
}

std::vector<Expr> parts_in(Nodes nodes) {
  std::vector<Expr> roots;
  for_each_node(
      nodes, [&](const Node& node) { std::ranges::copy(expressions_of(node), std::back_inserter(roots)); });
  return parts_of(roots);
}

std::vector<Expr> largest_parts(Expr value, const std::function<bool(Expr)>& test) {
  std::vector<Expr> parts;
  std::unordered_set<Expr> seen;
  const std::function<void(Expr)> visit = [&](Expr part) {
    if (!part->is_data || !seen.insert(part).second) return;
    if (test(part)) return parts.push_back(part);
    if (part->op != Op::Load) std::ranges::for_each(part->operands, visit);
  };
  visit(value);
  return parts;
}

std::vector<Expr> parts_of_indices(const Node& store) {
  std::vector<Expr> indices = store.place->operands;
  for (const Expr part : parts_of(expressions_of(store))) {
    if (part->op == Op::Load) indices.insert(indices.end(), part->operands.begin(), part->operands.end());
  }
  return parts_of(indices);
}

bool reads_memory(Expr expr) {
  return expr->is_data && std::ranges::any_of(parts_of({expr}), [](Expr part) {
           return part->op == Op::Load && part->buffer->op != Op::Const;
         });
}

bool mentions(Expr expr, Expr variable) {
  std::unordered_set<Expr> seen;
  return finds_variable(
      expr, variable->variables, [&](Expr found) { return found == variable; }, seen);
}

bool mentions_any(Expr expr, const ExprSet& variables) {
  std::unordered_set<Expr> seen;
  return !variables.empty() &&
         finds_variable(
             expr, UINT64_MAX, [&](Expr found) { return variables.contains(found); }, seen);
}

ExprSet variables_in(Nodes nodes) {
  ExprSet variables;
  for_each_node(nodes, [&](const Node& node) {
    if (node.variable) variables.insert(node.variable);
  });
  return variables;
}

std::vector<Access> accesses_in(Nodes nodes) {
  std::vector<const Node*> loops;
  std::vector<Access> accesses;
  collect_accesses(nodes, loops, accesses);
  return accesses;
}

Buffer* BufferUse::shared_with(const BufferUse& other) const {
  for (Buffer* buffer : stored) {
    if (other.touches(buffer)) return buffer;
  }
  for (Buffer* buffer : other.stored) {
    if (touches(buffer)) return buffer;
  }
  return nullptr;
}

BufferUse buffer_use(Nodes nodes) {
  BufferUse use;
  for (Expr part : parts_in(nodes)) {
    if (part->op == Op::Load) use.loaded.insert(part->buffer);
  }
  for_each_node(nodes, [&](const Node& node) {
    if (node.is_store()) use.stored.insert(node.place->buffer);
    if (node.buffer) use.allocated.insert(node.buffer);
  });
  return use;
}

bool goes_by_leaves(const Node& loop) {
  const auto is_sign = [&](Expr part) {
    return (part->buffer && part->buffer->is_sparse()) ||
           (part->op == Op::Origin && mentions(part, loop.variable));
  };
  return std::ranges::any_of(parts_in(loop.body), is_sign) ||
         any_node(loop.body, [&](const Node& node) { return node.place && is_sign(node.place); });
}

// The simplifier undoes a division by a constant. One by a free size must be undone before the product is
// made, whose interval may seem to wrap.
Expr position_in_rows(Exprs& exprs, Expr row, const Formula& width, Expr column) {
  if (!width.is_constant() && row->op == Op::Div && column->op == Op::Mod &&
      row->operands == column->operands && row->operands[1]->equals(width))
    return row->operands[0];
  return exprs.add(exprs.apply(Op::Mul, row, width), column);
}

Expr position_of(Exprs& exprs, Expr place) {
  Expr position = exprs.integer(0);
  for (size_t axis = 0; axis < place->operands.size(); axis++) {
    position = position_in_rows(exprs, position, place->buffer->shape[axis], place->operands[axis]);
  }
  return position;
}

size_t divisions_in(const std::vector<Expr>& indices) {
  return std::ranges::count_if(parts_of(indices), [](Expr part) {
    return (part->op == Op::Div || part->op == Op::Mod) && !part->is_free_size_formula();
  });
}

size_t size_of(Nodes nodes) {
  size_t size = parts_in(nodes).size();
  for_each_node(nodes, [&](const Node& /*node*/) { size++; });
  return size;
}

}  // namespace uir
