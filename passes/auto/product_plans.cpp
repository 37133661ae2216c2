#include "passes/auto/product_plans.h"

namespace uir {

namespace {

// Reads the operand of the columns in the order of memory, and only once:
//
//   the other outputs, run, pass, tile, rows, term, row (unrolled), column (unrolled), lane
//
// Gives the order down to the rows, and the labels of the loops over `terms`.
std::vector<std::string> split_into_passes(NestWriter& writer, const Loops& band, const ProductTile& product,
                                           std::vector<std::string>& terms) {
  const Node& column = *product.column;
  const auto tiles = static_cast<int64_t>(ceil_div(column.most_iterations(), product.width()));
  const int64_t sums = tiles * product.width() * product.row->most_iterations() * 4;  // in bytes
  const int64_t cores = product.shared == &column ? writer.target.cores : 1;
  const int64_t runs = cores * static_cast<int64_t>(ceil_div(sums, cores * writer.target.l2_bytes / 4));
  const std::string tile = writer.fresh(column, "tile");
  writer.add(verb::Split{tile, writer.fresh(column, "run"), tile, static_cast<int64_t>(ceil_div(tiles, runs)),
                         Tail::Guard});
  std::vector<std::string> order;
  for (const Node* loop : band) {
    if (loop != &column && loop != product.row) order.push_back(loop->name());
  }
  order.push_back(writer.fresh(column, "run"));
  for (const std::string& fold : long_loops_in(band.back()->body)) {
    const std::string number = terms.empty() ? "" : std::to_string(terms.size() + 1);
    order.push_back(writer.fresh(column, "pass" + number));
    terms.push_back(writer.fresh(column, "term" + number));
    writer.add(verb::Split{fold, order.back(), terms.back(), kTermsAPass});
  }
  order.insert(order.end(), {tile, product.row->name()});
  return order;
}

void plan_passes(NestWriter& writer, const Loops& band, const ProductTile& product) {
  const auto name = [&](const std::string& purpose) { return writer.fresh(*product.column, purpose); };
  std::vector<std::string> inner;
  std::vector<std::string> order = split_into_passes(writer, band, product, inner);
  const auto terms = static_cast<int64_t>(inner.size());
  if (product.columns > 1) inner.push_back(name("column"));
  inner.push_back(name("lane"));
  order.insert(order.end(), inner.begin(), inner.end());
  writer.add(verb::Reorder{order});
  writer.add(verb::Split{product.row->name(), name("rows"), name("row"), product.rows});
  inner.insert(inner.begin() + terms, name("row"));
  writer.add(verb::Reorder{inner});
  writer.add(verb::Unroll{name("row")});
  if (product.shared)
    writer.add(verb::Parallel{product.shared == product.column ? name("run") : product.shared->name()});
}

// Each tile's folds run to their ends, in registers.
void plan_whole_folds(NestWriter& writer, const Loops& band, const ProductTile& product, bool may_mask) {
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

  std::vector<std::string> inner = {name("lane")};
  std::vector<std::string> unrolled;
  if (product.columns > 1) inner.insert(inner.begin(), unrolled.emplace_back(name("column")));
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
}

}  // namespace

void plan_product(NestWriter& writer, const Loops& band, const ProductTile& product) {
  const Node& column = *product.column;
  const auto name = [&](const std::string& purpose) { return writer.fresh(column, purpose); };
  // A masked tail needs no code of its own: the panel has the clamps, and only the stores are gated.
  const bool may_mask = can_repeat(writer.context.conflicts, column);
  const bool is_whole = column.is_static_loop() && !writer.is_free_size(column) &&
                        column.most_iterations() % product.width() == 0;
  writer.add(verb::Split{column.name(), name("tile"), name("lane"), product.width(),
                         may_mask && !is_whole ? verb::MaybeTail(Tail::Mask) : std::nullopt});
  if (product.columns > 1) {
    writer.add(verb::Split{name("lane"), name("column"), name("lane"), product.lanes});
    writer.add(verb::Unroll{name("column")});
  }
  writer.add(verb::Vectorize{name("lane")});
  if (product.in_passes) {
    plan_passes(writer, band, product);
  } else {
    plan_whole_folds(writer, band, product, may_mask);
  }
  writer.account(product.cycles * (product.shared ? writer.target.cores : 1),
                 fmt::format("a product in tiles of {} x {} along {} and {}{}{}", product.rows,
                             product.width(), product.row->name(), column.name(),
                             product.packs_rows  ? ", from panels of both operands"
                             : product.packs     ? ", from a panel"
                             : product.in_passes ? ", a few terms at a time, so that it reads in order"
                                                 : "",
                             std::isfinite(product.next_best)
                                 ? fmt::format("; lanes along another loop would cost {:.2f}x",
                                               product.next_best / product.cycles)
                                 : ""));
  writer.plan.product_column = column.variable;
}

}  // namespace uir
