#include "passes/loops/loops.h"
#include "passes/tree/rewriter.h"

namespace uir {

void hoist_bounds(Exprs& exprs, Block& block) {
  const std::set<Buffer*> stored = buffer_use(block).stored;
  const auto may_change = [&](Expr part) {
    return part->is_variable() ||
           (part->buffer &&
            (part->buffer->op != Op::Param || part->buffer->is_sparse() || stored.contains(part->buffer)));
  };
  ExprSet seen;
  Block result;
  Rewriter rewrite(exprs);
  for_each_node(block, [&](const Node& node) {
    if (!node.is_loop() || !reads_memory(node.value) || !seen.insert(node.value).second ||
        std::ranges::any_of(parts_of({node.value}), may_change))
      return;
    result.push_back(make_let(exprs.variable_for("bound", node.value), node.value));
    result.back().line = node.line;
    rewrite.replace(node.value, result.back().variable);
  });
  if (result.empty()) return;
  rewrite.edit(block);
  append(result, std::move(block));
  block = std::move(result);
}

}  // namespace uir
