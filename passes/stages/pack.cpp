// Packing is loop-invariant code motion for whole arrays. What is packed is an expression, and its axes are
// loops, so it makes no difference whether an operand was reshaped, transposed, padded or converted.
#include <cmath>

#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/stages/stages.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

using Axes = std::vector<const Node*>;

constexpr int64_t kLargestPanel = int64_t{1} << 24;
constexpr int64_t kLongestRun = 12;

Block wrapped(const Node& loop, Block body, LoopKind kind = LoopKind::Serial) {
  Node made = make_loop(loop.variable, loop.value, std::move(body), {.stage = loop.loop.stage, .kind = kind});
  made.line = loop.line;
  return block_of(std::move(made));
}

Block wrapped(const Axes& loops, Block body) {
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) body = wrapped(**loop, std::move(body));
  return body;
}

// Each lane walks along a row of its own. Several neighbours at a time make that a transpose in registers.
Block transposing_copy(Exprs& exprs, Axes terms, Axes outputs, Block copy) {
  const Node& lane = *outputs.back();
  outputs.pop_back();
  int64_t run = 1;
  for (; !terms.empty() && terms.back()->is_static_loop() &&
         run * terms.back()->most_iterations() <= kLongestRun;
       terms.pop_back()) {
    run *= terms.back()->most_iterations();
    copy = wrapped(*terms.back(), std::move(copy), LoopKind::Unroll);
  }
  if (run > 1 || terms.empty())
    return wrapped(outputs, wrapped(terms, wrapped(lane, std::move(copy), LoopKind::Vector)));
  Conflicts unasked;
  Block pieces = split(exprs, unasked, wrapped(*terms.back(), std::move(copy))[0],
                       {{}, {}, kNeighbours, Tail::Peel, LoopKind::Unroll});
  for (Node& piece : pieces)
    piece.body = Rewriter(exprs)(wrapped(lane, std::move(piece.body), LoopKind::Vector));
  terms.pop_back();
  return wrapped(outputs, wrapped(terms, std::move(pieces)));
}

Block copying_loops(Exprs& exprs, const Axes& terms, Axes outputs, const Node& copy) {
  if (outputs.empty() || outputs.back()->loop.kind != LoopKind::Vector) {
    Block tile = block_of(copy);
    for (auto loop = outputs.rbegin(); loop != outputs.rend(); ++loop)
      tile =
          wrapped(**loop, std::move(tile), (*loop)->is_static_loop() ? (*loop)->loop.kind : LoopKind::Serial);
    return wrapped(terms, std::move(tile));
  }
  const Node& lane = *outputs.back();
  if (std::ranges::any_of(parts_of({copy.value}),
                          [&](Expr part) { return transposes_along(part, *terms.back(), lane); }))
    return transposing_copy(exprs, terms, outputs, block_of(copy));
  outputs.pop_back();
  return wrapped(terms, wrapped(outputs, wrapped(lane, block_of(copy), LoopKind::Vector)));
}

// At some free size a loop may not run, and only that keeps its loads in bounds. A loaded bound proves
// nothing.
bool may_read_ahead_of(const Node& loop) { return loop.value->interval.lo > 0 || loop.value->is_data; }

class Packer {
 public:
  Packer(Exprs& exprs, const Node& loop)
      : exprs_(exprs), loop_(loop), inner_(variables_in(only(loop))), use_(buffer_use(only(loop))) {}

  void visit(Block& block) {
    for (Node& node : block) {
      if (node.is_fixed_loop() && !inner_.contains(node.value)) {
        around_.push_back(&node);
        visit(node.body);
        around_.pop_back();
      } else if (node.is_update() && !node.update.term) {
        pack_operands(node);
      }
    }
  }

  Block panels;

 private:
  void pack_operands(Node& update) {
    ExprSet changing = inner_;
    for (const Node* loop : around_) changing.erase(loop->variable);
    const auto is_written = [&](Expr part) {
      return use_.stored.contains(part->buffer) || use_.allocated.contains(part->buffer);
    };
    const auto is_invariant = [&](Expr part) {
      return !mentions_any(part, changing) && std::ranges::none_of(parts_of({part}), is_written);
    };
    const std::vector<Expr> indices = parts_of_indices(update);
    Rewriter rewrite(exprs_);
    for (const Expr operand : largest_parts(update.value, is_invariant)) {
      Axes terms;
      Axes outputs;
      bool is_always_read = true;
      for (const Node* loop : around_) {
        const bool is_output =
            mentions(update.place, loop->variable) ||
            (!loop->loop.reduces && buffer_use(only(*loop)).allocated.contains(update.place->buffer));
        if (mentions(operand, loop->variable)) {
          (is_output ? outputs : terms).push_back(loop);
        } else {
          is_always_read &= may_read_ahead_of(*loop);
        }
      }
      if (!terms.empty() && is_always_read && std::ranges::count(indices, operand) == 0)
        rewrite.replace(operand, panel_for(operand, terms, outputs));
    }
    rewrite.edit(update);
  }

  // The loops that are written out or vectors come last, so a tile's operands for one term lie side by side.
  Expr panel_for(Expr operand, Axes terms, Axes outputs) {
    const auto tile = std::ranges::find_if(outputs, [](const Node* loop) {
      return loop->loop.kind == LoopKind::Unroll || loop->loop.kind == LoopKind::Vector;
    });
    Axes tiles(outputs.begin(), tile);
    outputs.erase(outputs.begin(), tile);
    Buffer* buffer = exprs_.buffer({.op = Op::Alloc,
                                    .name = counter_name(loop_.name()) + "_panel",
                                    .dtype = operand->dtype,
                                    .shape = {},
                                    .written_before_read = true,
                                    .line = loop_.line});
    std::vector<Expr> counters;
    for (const Axes* axes : {&tiles, &terms, &outputs}) {
      for (const Node* loop : *axes) {
        buffer->shape.push_back(greater(loop->value->reach().hi(), 1));
        counters.push_back(loop->variable);
      }
    }
    if (!buffer->fits() || buffer->elements() > kLargestPanel)
      throw refusal("a panel for {} would have over 2^24 elements; split the loops inside it first",
                    loop_.name());
    Node copy = make_store(exprs_.element(buffer, counters), operand);
    copy.line = loop_.line;
    panels.push_back(make_alloc(buffer));
    Block copying = wrapped(tiles, copying_loops(exprs_, terms, outputs, copy));
    if (!tiles.empty() && loop_.loop.kind == LoopKind::Parallel) copying[0].loop.kind = LoopKind::Parallel;
    append(panels, Rewriter(exprs_)(copying));
    return copy.place;
  }

  Exprs& exprs_;
  const Node& loop_;
  const ExprSet inner_;
  const BufferUse use_;
  Axes around_;
};

}  // namespace

bool transposes_along(Expr load, const Node& term, const Node& lane) {
  if (load->op != Op::Load) return false;
  const std::optional<double> step = place_stride(load, term.variable);
  const bool goes_by_pairs = step == 2.0 && bytes_of(load->dtype) <= 2;
  return (step == 1.0 || goes_by_pairs) && std::fabs(place_stride(load, lane.variable).value_or(0)) > 4;
}

Block pack(Exprs& exprs, Node loop) {
  Packer packer(exprs, loop);
  if (may_read_ahead_of(loop) && !goes_by_leaves(loop)) packer.visit(loop.body);
  Block result = std::move(packer.panels);
  result.push_back(std::move(loop));
  return result;
}

}  // namespace uir
