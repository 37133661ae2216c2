// The last loops of a nest become the threads, since neighbouring threads should touch neighbouring elements.
// A loop that has to stay serial moves inside the independent ones if it can, and else runs on the host.
#include "passes/gpu/gpu.h"
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

constexpr double kWorthLaunch = 4096;        // operations
constexpr int64_t kFewLaunches = 16;         // which cost too little to matter
constexpr int64_t kLongestLoaded = 1 << 16;  // a grid is sized for the highest that a loaded bound can be

class Offloader {
 public:
  explicit Offloader(Exprs& exprs) : exprs_(exprs) {}

  void visit(Block& block) {
    read_lets_in_place(exprs_, block);  // or the host would hold them for later kernels
    for (const Node& node : block) {
      if (node.lists_leaves()) lists_.insert(node.variable);
    }
    Block result;
    for (Node& node : block) {
      if (!node.is_loop() || is_block(node) || is_thread(node)) {
        result.push_back(std::move(node));
      } else if (is_on_gpu(node) || node.value->is(1)) {
        visit(node.body);
        result.push_back(std::move(node));
      } else {
        append(result, offloaded(std::move(node)));
      }
    }
    block = std::move(result);
  }

 private:
  bool is_free(const Node& loop) {
    const bool bounded =
        !loop.value->is_data || loop.most_iterations() <= kLongestLoaded || lists_.contains(loop.value);
    return loop.is_loop() && loop.most_iterations() > 1 && bounded &&
           !any_node(loop.body, &Node::needs_host) &&
           (loop.loop.kind == LoopKind::Parallel || !conflicts_.at_once(loop));
  }

  // The independent loops that are perfectly nested from `first` on.
  std::vector<Node*> band_of(Node& first) {
    std::vector<Node*> band;
    ExprSet counters;
    for (Node* loop = &first; loop->is_loop() && !mentions_any(loop->value, counters) && is_free(*loop);
         loop = loop->body.data()) {
      if (!band.empty() && reads_memory(loop->value)) break;
      band.push_back(loop);
      counters.insert(loop->variable);
      if (loop->body.size() != 1) break;
    }
    return band;
  }

  Block offloaded(Node loop) {
    if (const std::vector<Node*> band = band_of(loop); !band.empty()) return kernel(loop, band);
    if (std::optional<Block> swapped = under_free_loop(loop)) {
      visit(*swapped);
      return std::move(*swapped);
    }
    if (loop.most_iterations() <= kFewLaunches || work_in(loop.body) >= kWorthLaunch ||
        any_node(loop.body, &Node::needs_host))
      visit(loop.body);
    return block_of(std::move(loop));
  }

  //   for k: for j: s[j] += a[k, j]   =>   for j: for k: s[j] += a[k, j]
  std::optional<Block> under_free_loop(const Node& loop) {
    if (loop.body.size() != 1 || !loop.body[0].is_loop() || !is_free(loop.body[0])) return std::nullopt;
    const Node& inner = loop.body[0];
    const auto is_inner = [&](const Node& node) { return node.variable->name == inner.variable->name; };
    try {
      Block swapped = sink(exprs_, conflicts_, loop, is_inner);
      if (swapped.size() == 1 && is_free(swapped[0])) return swapped;
    } catch (const Refusal&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  Block kernel(Node& nest, const std::vector<Node*>& band) {
    int64_t threads = 1;
    size_t blocks = band.size();
    while (blocks > 0 && threads * band[blocks - 1]->most_iterations() <= kUsualBlockSize) {
      threads *= band[--blocks]->most_iterations();
      band[blocks]->loop.kind = LoopKind::Thread;
    }
    for (size_t k = 0; k < blocks; k++) band[k]->loop.kind = LoopKind::Block;
    if (blocks == 0) {
      const Expr one = exprs_.integer(1);
      return block_of(
          make_loop(exprs_.counter("block", one), one, block_of(std::move(nest)), {.kind = LoopKind::Block}));
    }
    if (2 * threads > kUsualBlockSize) return block_of(std::move(nest));
    Node& last = *band[blocks - 1];
    const std::string name = last.variable->name;
    Block pieces = split(exprs_, conflicts_, std::move(last),
                         {exprs_.loop(name + "_block"), exprs_.loop(name + "_thread"),
                          kUsualBlockSize / threads, Tail::Guard, LoopKind::Thread});
    if (blocks == 1) return pieces;
    band[blocks - 2]->body = std::move(pieces);
    return block_of(std::move(nest));
  }

  Exprs& exprs_;
  Conflicts conflicts_;
  ExprSet lists_;
};

}  // namespace

void read_lets_in_place(Exprs& exprs, Block& block) {
  for (size_t k = 0; k < block.size(); k++) {
    if (block[k].kind != Node::Kind::Let || block[k].lists_leaves() || size_of(only(block[k])) > 16) continue;
    if (buffer_use(only(block[k])).shared_with(buffer_use(Nodes(block).subspan(k + 1)))) continue;
    Rewriter(exprs).replace(block[k].variable, block[k].value).edit(block);
    block.erase(block.begin() + static_cast<int64_t>(k--));
  }
}

void offload(Exprs& exprs, Block& block) { Offloader(exprs).visit(block); }

}  // namespace uir
