// A scatter or a scan that is only copied to a param is done in that param.
//
//   for b: bins[b] = 0               for b: y[b] = 0
//   for i: bins[x[i]] += 1      =>   for i: y[x[i]] += 1
//   for b: y[b] = bins[b]
#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {

void fill_in_place(LoopTree& tree) {
  for (size_t k = 0; k + 1 < tree.body.size(); k++) {
    Buffer* bins = tree.body[k].buffer;
    if (!bins || !bins->destination || !tree.body[k + 1].is_stage() ||
        tree.body[k + 1].loop.stage != bins->stage)
      continue;
    Buffer* param = *std::ranges::find(tree.params, bins->destination->name, &Buffer::name);
    const auto stores_param = [&](const Node& node) {
      return node.is_store() && node.place->buffer == param;
    };
    const auto does_more_than_copy = [&](const Node& node) {
      return stores_param(node) &&
             (node.value->buffer != bins || node.value->operands != node.place->operands);
    };
    if (param->streamed || param->shape != bins->shape || any_node(tree.body, does_more_than_copy)) continue;
    for_each_block(tree.body, [&](Block& block) { std::erase_if(block, stores_param); });
    tree.body.erase(tree.body.begin() + static_cast<int64_t>(k));
    tree.body = Rewriter(*tree.exprs).redirect(bins, param)(tree.body);
  }
}

}  // namespace uir
