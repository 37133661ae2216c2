#include "passes/loops/loops.h"
#include "passes/lower/index_maps.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// The element itself if it is in its buffer, and else one that is. Indices that come from one flat position
// stay so.
Expr nearest_element(Exprs& exprs, Buffer* buffer, std::vector<Expr> indices) {
  const Formula count = buffer->shape.product();
  const size_t divisions = divisions_in(indices);
  if (const Expr flat = divisions > 0 && !buffer->is_sparse()
                            ? position_of(exprs, exprs.element(buffer, indices))
                            : nullptr;
      flat && divisions_in({flat}) == 0 && flat != exprs.clamp(flat, 0, count - 1))
    return exprs.element(buffer,
                         reshape_source(exprs, {exprs.clamp(flat, 0, count - 1)}, {count}, buffer->shape));
  for (size_t axis = 0; axis < indices.size(); axis++)
    indices[axis] = exprs.clamp(indices[axis], 0, buffer->shape[axis] - 1);
  return exprs.element(buffer, std::move(indices));
}

// Keeps an iteration past the end from having any effect. Its loads go on, at clamped places, but not those
// of a buffer that the loop stores to: they would race.
void mask(Exprs& exprs, Block& body, Expr inside, const std::string& label) {
  if (any_node(body, [](const Node& node) { return node.deactivates || node.needs_host(); }))
    throw Refusal(fmt::format("the tail of {} cannot be masked: it lists, makes or gives back leaves", label),
                  {"help: use tail=peel or tail=guard"});
  const BufferUse use = buffer_use(body);
  const auto is_result = [&](Buffer* buffer) {
    return use.stored.contains(buffer) && !use.allocated.contains(buffer);
  };
  const auto reads_result = [&](const Node& node) {
    return std::ranges::any_of(parts_of(expressions_of(node)),
                               [&](Expr part) { return is_result(part->buffer); });
  };
  Rewriter clamp(exprs);
  for (const std::set<Buffer*>* buffers : {&use.loaded, &use.stored}) {
    for (Buffer* buffer : *buffers) {
      if (!is_result(buffer))
        clamp.redirect(buffer, std::bind_front(nearest_element, std::ref(exprs), buffer));
    }
  }
  clamp.edit(body);
  for (Buffer* buffer : use.loaded) buffer->over_read |= !is_result(buffer);
  for_each_block(body, [&](Block& block) {
    for (Node& node : block) {
      if (reads_result(node)) {
        if (!node.is_store())
          throw Refusal(
              fmt::format("the tail of {} cannot be masked: it holds a value that it may have stored", label),
              {"help: use tail=peel or tail=guard"});
        node = make_guard(exprs, inside, block_of(std::move(node)));
      } else if (node.is_store() && is_result(node.place->buffer)) {
        narrow_gate(exprs, node, inside);
      }
    }
  });
}

}  // namespace

bool can_repeat(Conflicts& conflicts, const Node& loop) {
  const BufferUse use = buffer_use(only(loop));
  const auto is_updated = [&](Buffer* buffer) {
    return use.loaded.contains(buffer) && !use.allocated.contains(buffer);
  };
  return std::ranges::none_of(use.stored, is_updated) && !conflicts.across(loop);
}

Block split(Exprs& exprs, Conflicts& conflicts, Node loop, const Split& how) {
  Block result;
  Expr count = exprs.apply(Op::Max, loop.value, 0);
  if (reads_memory(count)) {  // the body may change what the bound was read from
    result.push_back(make_let(exprs.variable_for("count", count), count));
    count = result.back().variable;
  }
  const Expr factor = exprs.integer(how.factor);

  const Expr rest = exprs.apply(Op::Mod, {count, factor});
  const bool masked = how.tail == Tail::Mask && !rest->is(0) && !loop.loop.is_scrap;
  if (masked && count->interval.hi + how.factor > kMaxExtent)
    throw refusal("a masked tail would take the counter of {} past 2^31 - 1", loop.name());

  // `start` and `length` give the inner loop's stretch from the outer counter.
  const auto add_loops = [&](Expr tiles, const std::function<Expr(Expr)>& start,
                             const std::function<Expr(Expr)>& length) {
    if (tiles->interval.hi <= 0) return;
    LoopInfo outer = loop.loop;
    outer.axis = -1;
    LoopInfo inner = outer;
    outer.id = how.outer;
    inner.id = how.inner;
    inner.kind = how.inner_kind;
    inner.threads = 0;
    if (outer.kind == LoopKind::Unroll || outer.kind == LoopKind::Vector) outer.kind = LoopKind::Serial;
    const Expr tile = exprs.counter(counter_name(how.outer.name()), tiles);
    const Expr which = tiles->interval.hi == 1 ? exprs.integer(0) : tile;
    const Expr bound = length(which);
    if (bound->interval.hi <= 0) return;
    const Expr step = exprs.counter(how.inner                            ? counter_name(how.inner.name())
                                    : how.inner_kind == LoopKind::Vector ? "lane"
                                                                         : "step",
                                    bound);
    const Expr iteration = exprs.add(start(which), step);
    Block body = body_at(exprs, loop, iteration);
    if (masked) mask(exprs, body, exprs.apply(Op::CmpLt, {iteration, count}), loop.name());
    result.push_back(make_loop(tile, tiles, block_of(make_loop(step, bound, std::move(body), inner)), outer));
    result.back().line = result.back().body[0].line = loop.line;
  };
  const auto aligned = [&](Expr tile) { return exprs.apply(Op::Mul, {tile, factor}); };
  const auto full = [&](Expr /*tile*/) { return factor; };
  const Expr whole_tiles = exprs.apply(Op::Div, {count, factor});
  const Expr all_tiles = count->ends && count->interval.hi + how.factor <= kMaxExtent
                             ? exprs.apply(Op::Div, exprs.apply(Op::Add, count, how.factor - 1), how.factor)
                             : exprs.add(whole_tiles, exprs.apply(Op::Min, rest, 1));

  const bool may_be_short = count->interval.lo < how.factor;
  const bool is_sometimes_long = count->is_free_size_formula() && count->interval.hi >= how.factor;
  const auto add_scrap = [&](Expr iterations) {
    loop.loop.is_scrap = true;
    add_loops(iterations, std::identity(), [&](Expr /*tile*/) { return exprs.integer(1); });
  };
  if (loop.loop.is_scrap) {
    add_scrap(count);
  } else if (how.tail == Tail::Shift && !rest->is(0) && (!may_be_short || is_sometimes_long)) {
    if (!can_repeat(conflicts, loop)) {
      throw Refusal(
          fmt::format(
              "a shifted tail would run some iterations of {} twice, and that would change the result",
              loop.name()),
          {"the loop updates what it stores, or its iterations depend on each other",
           "help: use tail=peel or tail=guard"});
    }
    if (is_concurrent(loop.loop.kind) && loop.loop.kind != LoopKind::Vector)
      throw refusal("a shifted tail overlaps its neighbour, which is a race in the parallel loop {}",
                    loop.name());
    add_loops(
        may_be_short ? exprs.apply(Op::Min, {all_tiles, exprs.apply(Op::Mul, whole_tiles, 2)}) : all_tiles,
        [&](Expr tile) {
          return exprs.apply(Op::Min, {aligned(tile), exprs.sub(count, factor)});
        },
        full);
    // At a size with no whole tile, there is nothing to shift into.
    const Expr too_few = exprs.sub(exprs.apply(Op::Min, count, how.factor - 1), aligned(whole_tiles));
    if (may_be_short) add_scrap(too_few);
  } else if (masked) {
    add_loops(all_tiles, aligned, full);
  } else if (how.tail == Tail::Guard && !rest->is(0)) {
    add_loops(all_tiles, aligned, [&](Expr tile) {
      return exprs.apply(Op::Min, {exprs.sub(count, aligned(tile)), factor});
    });
  } else {
    add_loops(whole_tiles, aligned, full);
    // Loops may be moved between these two, and should not run idle at a size that leaves nothing over.
    add_loops(
        rest->is_free_size_formula() ? exprs.apply(Op::Min, rest, 1) : exprs.integer(1),
        [&](Expr /*tile*/) { return aligned(whole_tiles); }, [&](Expr /*tile*/) { return rest; });
  }
  return result;
}

Node fuse(Exprs& exprs, const Node& outer, LoopId id) {
  const Node& inner = outer.body[0];
  if (!outer.is_sized_loop() || !inner.is_sized_loop())
    throw refusal("only loops with static bounds can be fused");
  const int64_t count = outer.most_iterations() * inner.most_iterations();
  if (count > kMaxExtent)
    throw refusal("the fused loop would have {} iterations, and the limit is 2^31 - 1", count);
  const Expr width = exprs.apply(Op::Max, inner.value, 0);
  const Expr bound = exprs.apply(Op::Mul, {exprs.apply(Op::Max, outer.value, 0), width});
  const Expr both = exprs.counter(counter_name(id.name()), bound);
  Rewriter rewrite(exprs);
  rewrite.replace(outer.variable, exprs.apply(Op::Div, {both, exprs.apply(Op::Max, width, 1)}))
      .replace(inner.variable, exprs.apply(Op::Mod, {both, exprs.apply(Op::Max, width, 1)}));
  Node fused = make_loop(both, bound, rewrite(inner.body),
                         {.id = id,
                          .stage = outer.loop.stage,
                          .part = outer.loop.part,
                          .reduces = outer.loop.reduces || inner.loop.reduces});
  fused.line = outer.line;
  return fused;
}

}  // namespace uir
