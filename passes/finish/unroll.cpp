#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {

void unroll_loops(Exprs& exprs, Block& block) {
  constexpr size_t kLargestUnrolled = 30'000;  // beyond which the loop keeps its kind, and stays a loop
  for_each_block(block, [&](Block& nodes) {
    Block result;
    for (Node& node : nodes) {
      const bool unrolls = node.is_static_loop() && node.loop.kind == LoopKind::Unroll &&
                           node.most_iterations() * size_of(node.body) <= kLargestUnrolled;
      for (int64_t k = 0; unrolls && k < node.most_iterations(); k++)
        append(result, body_at(exprs, node, exprs.integer(k)));
      if (!unrolls) result.push_back(std::move(node));
    }
    nodes = std::move(result);
  });
  block = Rewriter(exprs).dissolve_single_iterations()(block);
}

}  // namespace uir
