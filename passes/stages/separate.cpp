// Two loops slide if a term depends on them only through `stride * output + tap`. That is found by trying:
// the term is written with one counter for both, which is then replaced again, and must give the term back.
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/stages/stages.h"
#include "passes/tree/rewriter.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

constexpr int64_t kLongestStride = 4;

struct Sliding {
  const Node* output;
  Expr position;  // the one counter
  Formula extent;
  Expr index;  // what it stands for
  Expr term;   // in terms of it
};

struct Window {
  std::vector<const Node*> around;  // the stage's loops, down to the taps' own
  const Node* update;
  Sliding sliding;
};

std::optional<Sliding> sliding_of(Exprs& exprs, const Node& output, const Node& taps, Expr term) {
  for (int64_t stride = 1; stride <= std::min(kLongestStride, taps.most_iterations() - 1); stride++) {
    const Formula extent = (output.value->reach().hi() - 1) * stride + taps.most_iterations();
    const Expr position = exprs.counter(output.variable->name, exprs.integer(extent));
    const Expr index = exprs.add(exprs.apply(Op::Mul, output.variable, stride), taps.variable);
    const Expr general =
        Rewriter(exprs).replace(output.variable, exprs.integer(0)).replace(taps.variable, position)(term);
    if (Rewriter(exprs).replace(position, index)(general) == term)
      return Sliding{&output, position, extent, index, general};
  }
  return std::nullopt;
}

std::optional<Window> window_in(Exprs& exprs, const Node& stage, LoopId taps) {
  const auto holds_taps = [&](const Node& node) {
    return any_node(only(node), [&](const Node& inner) { return inner.loop.id == taps; });
  };
  std::vector<const Node*> around;
  for (const Node* node = &stage; node->loop.id != taps; around.push_back(node)) {
    if (std::ranges::count_if(node->body, holds_taps) != 1) return std::nullopt;
    node = &*std::ranges::find_if(node->body, holds_taps);
    if (!node->is_sized_loop() || node->is_stage() || node->value->interval.lo < 1) return std::nullopt;
  }
  if (around.empty() || !around.back()->is_static_loop()) return std::nullopt;
  const Node& loop = *around.back();
  const Node* update = &loop;
  while (update->is_static_loop() && update->body.size() == 1) update = update->body.data();
  if (update == loop.body.data() || !update->is_update() || update->gate ||
      !update->place->operands.empty() || update->value->operands[0] != update->place ||
      !only_folds(loop, false) || goes_by_leaves(stage))
    return std::nullopt;
  const Expr term = update->value->operands[1];
  ExprSet others = variables_in(only(stage));
  for (const Node* each : around) others.erase(each->variable);
  for (const Expr counter : variables_in(only(loop))) others.erase(counter);
  const BufferUse use = buffer_use(only(stage));
  const auto is_written = [&](Expr part) {
    return use.stored.contains(part->buffer) || use.allocated.contains(part->buffer);
  };
  if (mentions_any(term, others) || std::ranges::any_of(parts_of({term}), is_written)) return std::nullopt;
  for (const Node* output : std::span(around).first(around.size() - 1)) {
    if (const auto sliding =
            mentions(term, output->variable) ? sliding_of(exprs, *output, loop, term) : std::nullopt)
      return Window{around, update, *sliding};
  }
  return std::nullopt;
}

// Gives the new stage with its alloc, and makes the old one read it.
Block separated(Exprs& exprs, Node& stage, const Window& window, StageId made) {
  const Node& taps = *window.around.back();
  const Sliding& sliding = window.sliding;
  const Expr total = window.update->place;
  const Op op = window.update->value->op;
  Buffer* rows = exprs.buffer({.op = Op::Alloc,
                               .name = made.name().substr(1),
                               .dtype = total->dtype,
                               .shape = {},
                               .written_before_read = true,
                               .line = stage.line,
                               .stage = made});
  std::vector<Expr> counters;
  std::vector<Expr> indices;
  for (const Node* loop : window.around) {
    if (loop != sliding.output && !mentions(sliding.term, loop->variable)) continue;
    rows->shape.push_back(loop == sliding.output ? sliding.extent : loop->value->reach().hi());
    counters.push_back(loop == sliding.output ? sliding.position : loop->variable);
    indices.push_back(loop == sliding.output ? sliding.index : loop->variable);
  }
  if (!rows->fits()) throw refusal("{} would be too large for a buffer", made.name());

  Buffer* own = exprs.buffer(*total->buffer);
  own->name = rows->name + "_acc";
  const Expr part = exprs.element(own, {});
  Block body = {make_alloc(own), make_store(part, exprs.constant(part->dtype, identity_of(op, part->dtype))),
                taps.body[0], make_store(exprs.element(rows, counters), part)};
  for_each_block(body, [&](Block& block) {
    for (Node& node : block) {
      if (node.is_update()) node = make_store(part, exprs.apply(op, {part, sliding.term}));
      if (node.is_loop()) node.loop.stage = made;
      node.line = stage.line;
    }
  });
  for (size_t axis = counters.size(); axis-- > 0;) {
    const LoopId id = exprs.loop(fmt::format("{}.{}", made.name(), axis));
    body = block_of(make_loop(counters[axis], exprs.integer(rows->shape[axis]), std::move(body),
                              {.id = id, .stage = made, .axis = static_cast<int>(axis)}));
  }
  Block result = {make_alloc(rows), make_stage(exprs, made, Rewriter(exprs)(body))};
  result.back().line = stage.line;
  replace_loops(
      stage.body, [id = taps.loop.id](const Node& node) { return node.loop.id == id; },
      [&](Node loop) {
        loop.body = block_of(make_store(total, exprs.apply(op, {total, exprs.element(rows, indices)})));
        return block_of(std::move(loop));
      });
  return result;
}

}  // namespace

bool can_separate(Exprs& exprs, const Node& stage, LoopId taps) {
  return window_in(exprs, stage, taps).has_value();
}

void separate(LoopTree& tree, LoopId taps, StageId made) {
  size_t found = 0;
  for_each_block(tree.body, [&](Block& block) {
    for (auto stage = block.begin(); stage != block.end() && found == 0; ++stage) {
      const std::optional<Window> window =
          stage->is_stage() ? window_in(*tree.exprs, *stage, taps) : std::nullopt;
      if (!window) continue;
      found++;
      const Block rows = separated(*tree.exprs, *stage, *window, made);
      tree.stages.insert(std::ranges::find(tree.stages, stage->loop.stage), made);
      // The old stage's alloc stays right before it.
      const bool has_buffer =
          stage != block.begin() && (stage - 1)->buffer && (stage - 1)->buffer->stage == stage->loop.stage;
      stage = block.insert(stage - (has_buffer ? 1 : 0), rows.begin(), rows.end());
    }
  });
  if (found == 0)
    throw refusal("{} is not the outer loop of a sliding window's fold, whose order is free", taps.name());
}

}  // namespace uir
