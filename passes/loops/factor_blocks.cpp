// The blocks of a long sum do not depend on each other, so they can go to lanes and threads with no change to
// the result. All the sum's loops around the blocks become independent with them: the results have an axis
// for each, and a copy of those loops adds them up.
#include <map>

#include "passes/loops/blocked_sums.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

constexpr int64_t kMostBlocks = int64_t{1} << 26;

class BlockFactorer {
 public:
  BlockFactorer(Exprs& exprs, Buffer* sum, const std::function<bool(const Node&)>& test)
      : exprs_(exprs), sum_(sum), test_(test) {}

  // Looks for the size of block that all the loops run over.
  bool fits(Nodes scope) {
    for_each_node(scope, [&](const Node& node) {
      if (node.is_store() && adds(node)) levels_ = std::max(levels_, node.marks.size());
    });
    while (level_ < levels_ && !adds_whole_blocks(scope)) level_++;
    return level_ < levels_;
  }

  void factor(Block& block) {
    replace_loops(
        block, [&](const Node& loop) { return adds(loop) && only_terms_down_to_blocks(loop); },
        [&](Node loop) {
          Block result;
          const Node merge = split_off_merge(loop, {}, {}, result);
          result.push_back(std::move(loop));
          append(result, Rewriter(exprs_)(only(merge)));
          return result;
        });
  }

 private:
  bool adds(const Node& node) const { return adds_in_blocks(only(node), sum_); }

  // The mark of the nodes' first term, if no later term can begin a block of that level. Else null.
  Expr first_mark(Nodes nodes, size_t level) const {
    Expr first = nullptr;
    for (const Node& node : nodes) {
      if (!adds(node)) continue;
      Expr mark = node.is_store() ? node.marks[level] : first_mark(node.body, level);
      if (!mark || node.gate) return nullptr;
      if (node.is_loop()) {
        // A lone loop that the sizes leave empty adds a block of no terms, which changes nothing.
        const bool may_be_empty =
            node.value->is_free_size_formula() &&
            std::ranges::count_if(nodes, [&](const Node& other) { return adds(other); }) == 1;
        if ((node.value->interval.lo < 1 && !may_be_empty) || !begins_only_every(exprs_, mark, node))
          return nullptr;
        mark = Rewriter(exprs_).replace(node.variable, exprs_.integer(0))(mark);
      }
      if (first && !mark->is(0)) return nullptr;
      if (!first) first = mark;
    }
    return first;
  }

  // The one element that an iteration of the loop adds to. Null if there are several.
  Expr element_of(const Node& loop) const {
    ExprSet places;
    for_each_node(loop.body, [&](const Node& node) {
      if (node.is_store() && adds(node)) places.insert(node.place);
    });
    return places.size() == 1 && !mentions_any(*places.begin(), variables_in(only(loop))) ? *places.begin()
                                                                                          : nullptr;
  }

  bool adds_whole_blocks(Nodes nodes) const {
    return std::ranges::all_of(nodes, [&](const Node& node) {
      if (!adds(node)) return true;
      if (!test_(node)) return node.is_loop() && adds_whole_blocks(node.body);
      for (size_t level = level_; level < levels_; level++) {
        if (!first_mark(node.body, level)) return false;
      }
      return element_of(node) && first_mark(node.body, level_)->is(1);
    });
  }

  bool only_terms_down_to_blocks(const Node& loop) const {
    return test_(loop) || (loop.loop.reduces && std::ranges::all_of(loop.body, [&](const Node& node) {
                             return !adds(node) || only_terms_down_to_blocks(node);
                           }));
  }

  // Gives the loop that adds up this one's results, which lie at `at` in a buffer that joins `allocs`.
  Node split_off_merge(Node& loop, std::vector<Expr> at, Extents shape, Block& allocs) {
    at.push_back(loop.variable);
    shape.push_back(loop.room());
    Node merge = make_loop(loop.variable, loop.value, {}, {.stage = loop.loop.stage, .reduces = true});
    merge.line = loop.line;
    loop.loop.reduces = false;
    if (!test_(loop)) {
      for (Node& inner : loop.body) {
        if (adds(inner)) merge.body.push_back(split_off_merge(inner, at, shape, allocs));
      }
      return merge;
    }
    merge.loop.id = exprs_.loop(merge_of(loop.name()));
    if (shape.size() > kMaxRank || element_count(shape.most()) > kMostBlocks)
      throw refusal("a result for each block of %{} is too many; take blocks of blocks", sum_->accumulates);
    Buffer* results = exprs_.buffer({.op = Op::Alloc,
                                     .name = sum_->name + "_partial",
                                     .dtype = sum_->dtype,
                                     .shape = shape,
                                     .written_before_read = true});
    allocs.push_back(make_alloc(results));
    const Expr result = exprs_.element(results, std::move(at));
    const Expr total = element_of(loop);
    Node& update = merge.body.emplace_back(make_store(total, exprs_.add(total, result)));
    for (size_t level = level_ + 1; level < levels_; level++)
      update.marks.push_back(first_mark(loop.body, level));
    sum_into(result, loop.body, total);
    return merge;
  }

  // Makes one block's terms go to an accumulator of their own, and that to `result`.
  void sum_into(Expr result, Block& body, Expr total) {
    Buffer* own = exprs_.buffer(*sum_);
    own->shape = {};
    const Expr place = exprs_.element(own, {});
    Rewriter(exprs_).replace(total, place).edit(body);
    for_each_block(body, [&](Block& block) {
      for (Node& node : block) {
        if (node.place == place) node.marks.resize(level_);
      }
    });
    body.insert(body.begin(), {make_alloc(own), make_store(place, exprs_.constant(own->dtype, 0))});
    body.push_back(make_store(result, place));
  }

  Exprs& exprs_;
  Buffer* sum_;
  const std::function<bool(const Node&)>& test_;
  size_t levels_ = 0;
  size_t level_ = 0;  // of the blocks that the loops run over
};

}  // namespace

bool factor_blocks(Exprs& exprs, Block& block, const std::function<bool(const Node&)>& test) {
  std::map<Buffer*, BlockFactorer> sums;
  for_each_node(block, [&](const Node& loop) {
    if (!test(loop)) return;
    const BufferUse use = buffer_use(only(loop));
    for (Buffer* buffer : use.stored) {
      if (!use.allocated.contains(buffer)) sums.try_emplace(buffer, exprs, buffer, test);
    }
  });
  if (sums.empty() || !std::ranges::all_of(sums, [&](auto& sum) { return sum.second.fits(block); }))
    return false;
  for_each_block(block, [&](Block& scope) {
    std::vector<Buffer*> declared;
    for (const Node& node : scope) {
      if (sums.contains(node.buffer)) declared.push_back(node.buffer);
    }
    for (Buffer* sum : declared) sums.at(sum).factor(scope);
  });
  return true;
}

}  // namespace uir
