#include "passes/auto/product_plans.h"

namespace uir {

void plan_product(NestWriter& writer, const Loops& band, const ProductTile& product) {
  const Node& column = *product.column;
  const Node& row = *product.row;
  const Nodes body = band.back()->body;
  const auto name = [&](const std::string& purpose) { return writer.fresh(column, purpose); };
  const bool splits_rows = product.rows > 1;
  const auto label = [&](const Node* loop, bool rows_are_split) {
    return loop == &column ? name("tile") : loop == &row && rows_are_split ? name("rows") : loop->name();
  };
  const auto reorder = [&](bool rows_are_split, const std::vector<std::string>& inner) {
    std::vector<std::string> order;
    for (const Node* loop : loops_in_order(product, band)) order.push_back(label(loop, rows_are_split));
    order.insert(order.end(), inner.begin(), inner.end());
    writer.add(verb::Reorder{order});
  };

  // A masked tail needs no code of its own: the panel has the clamps, and only the stores are gated.
  const bool may_mask = can_repeat(writer.context.conflicts, column);
  const bool is_whole = column.is_static_loop() && !writer.is_free_size(column) &&
                        column.most_iterations() % product.width() == 0;
  writer.add(verb::Split{column.name(), name("tile"), name("lane"), product.width(),
                         may_mask && !is_whole ? verb::MaybeTail(Tail::Mask) : std::nullopt});
  std::vector<std::string> inner = {name("lane")};
  std::vector<std::string> unrolled;
  if (product.columns > 1) {
    writer.add(verb::Split{name("lane"), name("column"), name("lane"), product.lanes});
    writer.add(verb::Unroll{name("column")});
    inner.insert(inner.begin(), unrolled.emplace_back(name("column")));
  }
  writer.add(verb::Vectorize{name("lane")});
  if (product.packs) {
    reorder(false, inner);
    writer.add(verb::Pack{product.sharing[0]->name()});
  }
  if (splits_rows) {
    unrolled.insert(unrolled.begin(), name("row"));
    writer.add(verb::Split{row.name(), name("rows"), name("row"), product.rows,
                           may_mask && row.value->is_data ? verb::MaybeTail(Tail::Mask) : std::nullopt});
  }

  // Short folds are written out, and the outputs then share their loads.
  const bool is_long =
      std::ranges::any_of(body, [](const Node& node) { return node.is_loop() && !is_written_out(node); });
  inner = {name("lane")};
  for_each_node(is_long ? body : Nodes(), [&](const Node& node) {
    if (node.is_loop() && std::ranges::count(inner, node.name()) == 0) inner.push_back(node.name());
  });
  inner.insert(inner.end(), unrolled.begin(), unrolled.end());
  reorder(splits_rows, inner);
  if (splits_rows) writer.add(verb::Unroll{name("row")});
  if (!is_long) writer.unroll_all(body);
  const auto is_parallel = [](const Node* loop) { return loop->loop.kind == LoopKind::Parallel; };
  if (product.shared && std::ranges::none_of(band, is_parallel))
    writer.add(verb::Parallel{label(product.shared, splits_rows)});
  if (product.packs_rows) writer.add(verb::Pack{name("tile")});
  writer.account(product.cycles * (product.shared ? writer.target.cores : 1),
                 fmt::format("a product in tiles of {} x {} along {} and {}{}{}", product.rows,
                             product.width(), row.name(), column.name(),
                             product.packs_rows ? ", from panels of both operands"
                             : product.packs    ? ", from a panel"
                                                : "",
                             std::isfinite(product.next_best)
                                 ? fmt::format("; lanes along another loop would cost {:.2f}x",
                                               product.next_best / product.cycles)
                                 : ""));
  writer.plan.product_column = column.variable;
}

}  // namespace uir
