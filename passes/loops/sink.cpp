// Sinking a loop is two classic rewrites: its body is cut into pieces with a loop apiece (distribution), and
// where a piece is itself a loop, the two change places (interchange).
#include <map>

#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

constexpr int64_t kLargestExpansion = int64_t{1} << 26;

struct Piece {
  Nodes nodes;
  bool swaps;
};

std::vector<Piece> cut(const Block& body, const std::function<bool(const Node&)>& test) {
  std::vector<Piece> pieces;
  for (const Node& node : body) {
    const bool swaps =
        any_node(only(node), [&](const Node& inner) { return inner.is_loop() && test(inner); });
    if (swaps || pieces.empty() || pieces.back().swaps) {
      pieces.push_back({only(node), swaps});
    } else {
      pieces.back().nodes = {pieces.back().nodes.data(), pieces.back().nodes.size() + 1};
    }
  }
  return pieces;
}

void check(Conflicts& conflicts, const Node& loop, const std::vector<Piece>& pieces) {
  const std::string& name = loop.name();
  if (reads_memory(loop.value)) throw refusal("{} cannot move: its bound is loaded", name);
  if (std::ranges::any_of(loop.body, &Node::needs_host))
    throw refusal("{} cannot move inwards: each of its iterations has a sparse buffer or a list of leaves",
                  name);
  for (size_t k = 0; k < pieces.size(); k++) {
    const Node& first = pieces[k].nodes[0];
    const std::string other = first.loop.id ? first.name() : "an inner loop";
    if (k + 1 < pieces.size() && std::ranges::count(pieces[k].nodes, Node::Kind::Let, &Node::kind) > 0) {
      throw refusal("{} cannot move inwards: each of its iterations holds a value that the inner loop uses",
                    name);
    }
    if (pieces[k].swaps && (mentions(first.value, loop.variable) || reads_memory(first.value))) {
      throw refusal("{} cannot move inside {}, whose bound depends on it", name, other);
    }
    const Nodes before(loop.body.data(), &first);
    if (const Clash clash = conflicts.backwards(loop, before, pieces[k].nodes)) {
      throw Refusal(
          fmt::format("{} cannot move inwards: the statements of its body would run in another order", name),
          *clash);
    }
    if (const Clash clash = pieces[k].swaps ? conflicts.crossing(loop, first) : std::nullopt) {
      throw Refusal(fmt::format("{} cannot move inside {}: that would reverse two accesses to one element",
                                name, other),
                    *clash);
    }
  }
}

}  // namespace

Block sink(Exprs& exprs, Conflicts& conflicts, Node loop, const std::function<bool(const Node&)>& test) {
  const std::vector<Piece> pieces = cut(loop.body, test);
  if (std::ranges::none_of(pieces, &Piece::swaps)) return block_of(std::move(loop));
  check(conflicts, loop, pieces);

  Block result;
  std::map<Buffer*, Buffer*> expanded;
  for (const Piece& piece : pieces) {
    const BufferUse later =
        buffer_use(Nodes(piece.nodes.data() + piece.nodes.size(), loop.body.data() + loop.body.size()));
    for (const Node& node : piece.nodes) {
      if (!node.buffer || !later.touches(node.buffer)) continue;
      Buffer* wider = expanded[node.buffer] = exprs.buffer(*node.buffer);
      wider->shape.insert(wider->shape.begin(), loop.room());
      if (!wider->fits() || wider->elements() > kLargestExpansion) {
        throw refusal(
            "moving {} inwards would need a copy of %{} for each of its iterations, which is too many; split "
            "it first",
            loop.name(), wider->name);
      }
      result.push_back(make_alloc(wider));
    }
  }

  bool past_a_swap = false;
  for (const Piece& piece : pieces) {
    Node copy = make_loop(exprs.counter(loop.variable->name, loop.value), loop.value, {}, loop.loop);
    copy.line = loop.line;
    Rewriter rewrite(exprs);
    rewrite.replace(loop.variable, copy.variable);
    for (const auto& [narrow, wide] : expanded) {
      rewrite.redirect(narrow, [&, wide = wide](std::vector<Expr> indices) {
        indices.insert(indices.begin(), copy.variable);
        return exprs.element(wide, std::move(indices));
      });
    }
    Block kept(piece.nodes.begin(), piece.nodes.end());
    std::erase_if(kept, [&](const Node& node) { return expanded.contains(node.buffer); });
    copy.body = rewrite(kept);
    if (copy.body.empty()) continue;
    if (piece.swaps) {
      Node outer = std::move(copy.body[0]);
      copy.body = std::move(outer.body);
      outer.body = sink(exprs, conflicts, std::move(copy), test);
      result.push_back(std::move(outer));
      past_a_swap = true;
    } else {
      if (copy.loop.part == Part::Update) copy.loop.part = past_a_swap ? Part::Result : Part::Init;
      for_each_block(copy.body, [&](Block& block) {
        for (Node& inner : block)
          inner.loop.part = inner.loop.part == Part::Update ? copy.loop.part : inner.loop.part;
      });
      result.push_back(std::move(copy));
    }
  }
  return result;
}

}  // namespace uir
