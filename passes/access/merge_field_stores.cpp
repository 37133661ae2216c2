// Stores to the fields of one word become one store, which needs no load if they cover the word.
//
//   p[i] = (p[i] & ~0x0f) | (a & 0x0f)   =>   p[i] = (a & 0x0f) | (b & 0xf0)
//   p[i] = (p[i] & ~0xf0) | (b & 0xf0)
//
// To bring them together, it first joins nests that store to the same words, and has a serial loop over
// fields go a word at a time.
#include "passes/access/access.h"
#include "passes/loops/loops.h"
#include "passes/tree/linear.h"
#include "passes/tree/rewriter.h"
#include "passes/tree/update.h"

namespace uir {
namespace {

constexpr size_t kLargestWordBody = 2000;  // past which the loop over a word's fields stays a loop

bool is_field_store(const Node& node) { return node.update.mask && !node.update.is_atomic; }

// Whether all that a store reads of its own buffer is the word that it stores to.
bool keeps_to_its_word(const Node& store) {
  return std::ranges::all_of(parts_of(expressions_of(store)), [&](Expr part) {
    return part->buffer != store.place->buffer || part == store.place;
  });
}

class FieldMerger {
 public:
  explicit FieldMerger(Exprs& exprs) : exprs_(exprs) {}

  // Each moves down to the next statement that it depends on, and joins that if it can.
  void merge(Block& block) {
    for (size_t k = 0; k < block.size(); k++) {
      if (!any_node(only(block[k]), is_field_store)) continue;
      const BufferUse own = buffer_use(only(block[k]));
      const auto next =
          std::find_if(block.begin() + static_cast<int64_t>(k) + 1, block.end(),
                       [&](const Node& node) { return own.shared_with(buffer_use(only(node))) != nullptr; });
      if (next != block.end() && join(block[k], *next))
        block.erase(block.begin() + static_cast<int64_t>(k--));
    }
  }

  void go_by_words(Block& block) {
    replace_loops(
        block, [&](const Node& loop) { return fields_in_a_word(loop) > 1; },
        [&](Node loop) {
          const int64_t fields = fields_in_a_word(loop);
          Block words = split(exprs_, conflicts_, loop, {loop.loop.id, {}, fields});
          const auto changes_word = [&](const Node& node) {
            return is_field_store(node) && mentions(node.place, words[0].body[0].variable);
          };
          if (std::ranges::any_of(words[0].body[0].body, changes_word)) return block_of(std::move(loop));
          if (const Node inner = words[0].body[0]; fields * size_of(inner.body) <= kLargestWordBody) {
            words[0].body.clear();
            for (int64_t k = 0; k < fields; k++)
              append(words[0].body, body_at(exprs_, inner, exprs_.integer(k)));
          }
          return words;
        });
  }

 private:
  // The divisor, if the loop stores to word (counter + something) / divisor.
  static int64_t fields_in_a_word(const Node& loop) {
    if (is_concurrent(loop.loop.kind) || !loop.is_sized_loop() || any_node(loop.body, &Node::is_stage))
      return 0;
    for (const Node& node : loop.body) {
      if (!is_field_store(node) || node.place->operands.empty()) continue;
      for (const auto& [word, scale] : linear(node.place->operands.back()).terms) {
        if (word->op == Op::Div && word->operands[1]->is_constant() &&
            linear(word->operands[0]).scale_of(loop.variable) == 1 &&
            word->operands[1]->number() <=
                std::min<int64_t>(loop.most_iterations(), bits_of(node.place->dtype)))
          return word->operands[1]->number();
      }
    }
    return 0;
  }

  // Puts what `first` does into `second`, if they are two stores, or two nests with one store each.
  bool join(const Node& first, Node& second) {
    const Node* one = &first;
    Node* two = &second;
    Rewriter counters(exprs_);
    for (; one->is_loop() && two->is_loop(); one = one->body.data(), two = two->body.data()) {
      if (one->value != two->value || one->body.size() != 1 || two->body.size() != 1 || !one->loop.stage ||
          !two->loop.stage)
        return false;
      counters.replace(one->variable, two->variable);
    }
    if (!is_field_store(*one) || !is_field_store(*two) || !has_update(exprs_, *two)) return false;
    Node earlier = *one;
    counters.edit(earlier);
    if (!earlier.update.term || earlier.place != two->place || earlier.gate != two->gate ||
        earlier.update.fold != Op::Invalid || two->update.fold != Op::Invalid ||
        !keeps_to_its_word(earlier) || !keeps_to_its_word(*two))
      return false;
    const std::vector<Expr> steering = {earlier.update.mask, two->update.mask,
                                        two->gate ? two->gate : two->update.mask};
    if (std::ranges::count(parts_of(steering), two->place) > 0 ||
        (first.is_loop() && !has_a_word_each(second)))
      return false;

    Update both = two->update;
    both.term = Rewriter(exprs_).replace(two->place, earlier.value)(both.term);
    both.term = updated(exprs_, earlier.update.term, both);
    both.mask = exprs_.apply(Op::Or, {earlier.update.mask, both.mask});
    two->update = both;
    two->value = updated(exprs_, two->place, both);
    return true;
  }

  bool has_a_word_each(const Node& nest) {
    return !any_node(only(nest), [&](const Node& loop) { return loop.is_loop() && conflicts_.across(loop); });
  }

  Exprs& exprs_;
  Conflicts conflicts_;
};

}  // namespace

void merge_field_stores(Exprs& exprs, Block& block) {
  FieldMerger merger(exprs);
  merger.go_by_words(block);
  for_each_block(block, [&](Block& nodes) { merger.merge(nodes); });
}

}  // namespace uir
