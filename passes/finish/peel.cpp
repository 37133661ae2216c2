// A loop with long loops inside it keeps its iterations together, since they may be shared out among threads,
// and picks the copy of its body with guards.
#include "passes/finish/finish.h"
#include "passes/finish/interior.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// The counters that change most often: those of vector loops, and of innermost loops outside them.
void collect_busiest(const Node& loop, ExprSet& counters) {
  const auto is_long = [](const Node& node) { return node.is_loop() && node.most_iterations() > 1; };
  if (loop.loop.kind == LoopKind::Vector || !any_node(loop.body, is_long)) {
    if (is_long(loop)) counters.insert(loop.variable);
    return;
  }
  for (const Node& node : loop.body) {
    if (node.is_loop()) collect_busiest(node, counters);
  }
}

// The comparisons that choose between data, as opposed to those that work out an index or a bound.
void collect_masks(Expr expr, ExprSet& seen, std::vector<Expr>& masks) {
  if (!expr || expr->op == Op::Load || !seen.insert(expr).second) return;
  if (is_comparison(expr->op) && is_test(expr)) return masks.push_back(expr);
  for (Expr operand : expr->operands) collect_masks(operand, seen, masks);
}

class Peeler {
 public:
  explicit Peeler(Exprs& exprs) : exprs_(exprs) {}

  void peel(Block& block) {
    Block result;
    for (Node& node : block) {
      if (node.is_loop() && node.loop.kind != LoopKind::Vector) {
        append(result, peeled(std::move(node)));
      } else {
        result.push_back(std::move(node));
      }
    }
    block = std::move(result);
  }

 private:
  struct Tests {
    std::vector<Expr> all;
    bool per_lane = false;  // some test differs within the busiest loops
  };

  static Tests tests_of(const Node& loop) {
    ExprSet busiest;
    collect_busiest(loop, busiest);
    Tests tests;
    for (Expr part : parts_in(loop.body)) {
      if (is_test(part) && mentions(part, loop.variable) && mentions_any(part, busiest))
        tests.all.push_back(part);
    }
    tests.per_lane = !tests.all.empty();
    ExprSet seen;
    for_each_node(loop.body, [&](const Node& node) {
      if (node.is_loop()) return;
      collect_masks(node.value, seen, tests.all);
      collect_masks(node.gate, seen, tests.all);
    });
    std::erase_if(tests.all, [&](Expr test) { return !mentions(test, loop.variable); });
    // Masks that a long inner loop can shed by itself, for most of its iterations, are left to it.
    const auto sheds_them = [&](const Node& inner) {
      return inner.is_loop() && inner.most_iterations() >= 16 &&
             std::ranges::all_of(tests.all, [&](Expr test) { return mentions(test, inner.variable); });
    };
    return !tests.per_lane && any_node(loop.body, sheds_them) ? Tests() : tests;
  }

  Block peeled(Node loop) {
    const Interval all = loop.variable->interval;
    const Tests tests = all.hi >= 3 && !loop.loop.is_scrap ? tests_of(loop) : Tests();
    const auto has_free_size = [](Expr test) {
      return std::ranges::any_of(parts_of({test}), &ExprNode::is_free_size_formula);
    };
    if (loop.value->ends || std::ranges::any_of(tests.all, has_free_size))
      return peeled_at_any_size(std::move(loop), tests);
    const Interval interior = tests.all.empty() ? all : interior_of(exprs_, loop.variable, tests.all);
    if (interior == all || !has_room_for(2 * size_of(loop.body))) {
      peel(loop.body);
      return block_of(std::move(loop));
    }
    std::vector<Interval> stretches = {{0, interior.lo - 1}, interior, {interior.hi + 1, all.hi}};
    std::erase_if(stretches, [](Interval stretch) { return stretch.lo > stretch.hi; });
    const bool splits = loop.is_static_loop() && loop.loop.kind == LoopKind::Serial &&
                        (tests.per_lane || stretches.size() == 2);
    std::vector<Run> runs;
    runs.reserve(stretches.size());
    for (const Interval stretch : stretches) runs.push_back({stretch.lo, stretch.hi - stretch.lo + 1});
    return splits ? in_sequence(loop, runs)
                  : with_guards(std::move(loop), stretches, interior, tests.per_lane);
  }

  bool has_room_for(size_t growth) {
    if (growth > room_) return false;
    room_ -= growth;
    return true;
  }

  Block peeled_at_any_size(Node loop, const Tests& tests) {
    if (tests.per_lane && loop.value->is_free_size_formula() && loop.most_iterations() >= 16) {
      const Formula count = loop.value->ends->lo;
      auto [before, after] = margins_of(exprs_, loop.variable, count, tests.all);
      // A counter that can only be 0 is folded away, and with it the knowledge of the sizes for which it
      // runs.
      for (auto* margin : {&before, &after}) *margin += *margin == 1 && loop.value->interval.lo <= 0 ? 1 : 0;
      const Formula last_few = lesser(after, count - before);
      // The borders of an outer loop are much code, and threads do not share them.
      const bool is_outer =
          loop.loop.kind != LoopKind::Serial || std::ranges::any_of(loop.body, [](const Node& node) {
            return node.is_loop() && node.loop.kind != LoopKind::Vector &&
                   any_node(node.body, &Node::is_loop);
          });
      if (before + after > 0 && (!is_outer || count.typical() >= 64 * (before + after)) &&
          has_room_for(2 * size_of(loop.body)))
        return in_sequence(
            loop,
            {{0, lesser(before, count)}, {before, count - before - after}, {count - last_few, last_few}});
    }
    // Masks that are settled once this counter is: the body gets a copy for when all of them hold.
    const ExprSet inner = variables_in(loop.body);
    Rewriter unmasked(exprs_);
    Expr all_hold = exprs_.integer(1, DType::Bool);
    for (const Expr test : tests.per_lane ? std::vector<Expr>() : tests.all) {
      if (mentions_any(test, inner)) continue;
      unmasked.replace(test, exprs_.integer(1, DType::Bool));
      all_hold = exprs_.apply(Op::And, {all_hold, test});
    }
    const auto copy_where = [&](Expr condition, Block body) {
      peel(body);
      return make_guard(exprs_, condition, std::move(body));
    };
    if (!all_hold->is(1) && any_node(loop.body, &Node::is_loop) && has_room_for(size_of(loop.body))) {
      loop.body = {copy_where(all_hold, unmasked(loop.body)),
                   copy_where(exprs_.apply(Op::Not, {all_hold}), loop.body)};
    } else {
      peel(loop.body);
    }
    return block_of(std::move(loop));
  }

  struct Run {
    Formula first;
    Formula count;
  };

  Block in_sequence(const Node& loop, const std::vector<Run>& runs) {
    Block result;
    for (const auto& [first, count] : runs) {
      if (count.most() <= 0) continue;
      const Expr bound = exprs_.integer(count);
      const Expr counter = exprs_.counter(loop.variable->name, bound);
      Block body = body_at(exprs_, loop,
                           exprs_.apply(Op::Add, count.most() == 1 ? exprs_.integer(0) : counter, first));
      peel(body);
      if (count == 1) {
        append(result, std::move(body));
      } else {
        result.push_back(make_loop(counter, bound, std::move(body), loop.loop));
        result.back().line = loop.line;
        if (count.most() == 1) result.back().loop.kind = LoopKind::Serial;
      }
    }
    return result;
  }

  // A guard narrows no interval, so under each guard the counter is clamped to its stretch.
  Block with_guards(Node loop, const std::vector<Interval>& stretches, Interval interior, bool each_border) {
    const auto clamped = [&](Interval stretch) {
      return exprs_.clamp(loop.variable, stretch.lo, stretch.hi);
    };
    const auto within = [&](Interval stretch) {
      return exprs_.apply(Op::CmpEq, {loop.variable, clamped(stretch)});
    };
    // Where a store needs no narrowing it keeps the counter itself, so that strides alone still prove it free
    // of races.
    const Expr unnarrowed = exprs_.counter(loop.variable->name, loop.value);
    const BufferUse use = buffer_use(loop.body);
    for_each_block(loop.body, [&](Block& block) {
      for (Node& node : block) {
        if (!node.is_store() || use.loaded.contains(node.place->buffer)) continue;
        const auto tests_counter = [&](Expr part) { return is_test(part) && mentions(part, loop.variable); };
        const Expr last = node.place->operands.empty() ? nullptr : node.place->operands.back();
        const bool proved = !last || at_most(last->interval.hi + 1, node.place->buffer->shape.back());
        if (proved && std::ranges::none_of(parts_of({node.place}), tests_counter))
          node.place = Rewriter(exprs_).replace(loop.variable, unnarrowed)(node.place);
      }
    });
    Block result;
    const auto add = [&](Expr condition, Expr counter) {
      Block body = body_at(exprs_, loop, counter);
      peel(body);
      Rewriter(exprs_).replace(unnarrowed, loop.variable).edit(body);
      result.push_back(make_guard(exprs_, condition, std::move(body)));
    };
    for (const Interval stretch : stretches) {
      if (each_border || stretch == interior) add(within(stretch), clamped(stretch));
    }
    if (!each_border) add(exprs_.apply(Op::Not, {within(interior)}), loop.variable);
    loop.body = std::move(result);
    return block_of(std::move(loop));
  }

  Exprs& exprs_;
  size_t room_ = 20'000;  // how much more the program may grow
};

}  // namespace

void peel_borders(Exprs& exprs, Block& block) { Peeler(exprs).peel(block); }

}  // namespace uir
