// Where one iteration has a word to itself, an atomic update of it becomes a load and a store.
//
//   parallel i: accumulate y[i] x op=add   =>   parallel i: y[i] = y[i] + x
//   parallel i: store p[i] x mask=M        =>   parallel i: p[i] = (p[i] & ~M) | (x & M)
//   parallel i: store p[i / 8] x mask=M(i)      stays
#include <map>

#include "passes/access/access.h"
#include "passes/loops/conflicts.h"

namespace uir {
namespace {

class OwnerFinder {
 public:
  explicit OwnerFinder(bool of_folds) : of_folds_(of_folds) {}

  void visit(Block& block) {
    for (Node& node : block) {
      const bool is_shared_out = node.is_loop() && is_concurrent(node.loop.kind);
      if (is_shared_out) loops_.push_back(&node);
      visit(node.body);
      if (is_shared_out) loops_.pop_back();
      if (!node.update.is_shared() || node.update.is_owned || (!of_folds_ && node.update.fold != Op::Invalid))
        continue;
      node.update.is_owned = std::ranges::all_of(loops_, [&](const Node* loop) {
        const auto [answer, is_new] = answers_.try_emplace({loop, node.place->buffer});
        if (is_new) answer->second = conflicts_.has_one_owner(*loop, node.place->buffer);
        return answer->second;
      });
    }
  }

 private:
  bool of_folds_;
  Conflicts conflicts_;
  std::vector<const Node*> loops_;
  std::map<std::pair<const Node*, Buffer*>, bool> answers_;
};

}  // namespace

void find_owners(Block& block, bool of_folds) { OwnerFinder(of_folds).visit(block); }

void demote_atomics(Block& block, bool of_folds) {
  find_owners(block, of_folds);
  for_each_block(block, [](Block& nodes) {
    for (Node& node : nodes) node.update.is_atomic &= !node.update.is_owned;
  });
}

}  // namespace uir
