// A mask says what is thrown away, and this saves computing it. The tests are of whole loops, so a tile that
// straddles the mask's edge is computed and masked as before.
#include "passes/finish/finish.h"
#include "passes/stages/region.h"
#include "passes/tree/linear.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

// A condition, or its opposite.
struct Mask {
  Expr test;
  bool holds;
};

// a < b
struct Below {
  Expr a;
  Expr b;
};

// Works out conditions ahead of some nodes, for all their iterations at once.
class Foresight {
 public:
  Foresight(Exprs& exprs, Nodes nodes, const ExprSet& lanes)
      : exprs_(exprs), varying_(variables_in(nodes)), use_(buffer_use(nodes)) {
    varying_.insert(lanes.begin(), lanes.end());
  }

  void fix(Expr counter) { varying_.erase(counter); }

  // Comparisons that all hold if the mask is open in any iteration.
  std::vector<Below> needs_of(Mask mask) const {
    const Op op = mask.test->op;
    const std::vector<Expr>& in = mask.test->operands;
    if (op == Op::Not) return needs_of({in[0], !mask.holds});
    if (op == (mask.holds ? Op::And : Op::Or)) {
      std::vector<Below> both = needs_of({in[0], mask.holds});
      std::ranges::copy(needs_of({in[1], mask.holds}), std::back_inserter(both));
      return both;
    }
    if (op != Op::CmpLt && op != Op::CmpLe) return {};
    const std::optional<Bounds> low = bounds(in[mask.holds ? 0 : 1]);
    const std::optional<Bounds> high = bounds(in[mask.holds ? 1 : 0]);
    if (!low || !high) return {};
    if ((op == Op::CmpLt) == mask.holds) return {{low->lo, high->hi}};
    const bool lowers = low->lo->interval.lo > INT32_MIN;
    if (!lowers && high->hi->interval.hi == INT32_MAX) return {};
    return {lowers ? Below{exprs_.apply(Op::Sub, low->lo, 1), high->hi}
                   : Below{low->lo, exprs_.apply(Op::Add, high->hi, 1)}};
  }

 private:
  std::optional<Bounds> bounds(Expr number) const {
    const auto changes = [&](Expr part) {
      return use_.stored.contains(part->buffer) || use_.allocated.contains(part->buffer);
    };
    if (number->dtype != DType::I32) return std::nullopt;
    if (!number->is_data) return bounds_of(exprs_, number, varying_);
    if (mentions_any(number, varying_) || std::ranges::any_of(parts_of({number}), changes))
      return std::nullopt;
    return Bounds{number, number};
  }

  Exprs& exprs_;
  ExprSet varying_;
  const BufferUse use_;
};

class Skipper {
 public:
  Skipper(Exprs& exprs, const Block& whole) : exprs_(exprs) {
    for_each_node(whole, [&](const Node& node) {
      if (node.is_store() && !(node.is_update() && node.value->op == Op::Add) &&
          !(node.value->is_constant() && node.value->bits == 0))
        may_be_minus_zero_.insert(node.place->buffer);
    });
  }

  void visit(Block& block, ExprSet lanes) {
    for (size_t k = 0; k < block.size(); k++) {
      Node& node = block[k];
      if (!node.is_loop()) continue;
      const bool is_long_fold =
          node.loop.reduces && node.loop.kind == LoopKind::Serial && node.most_iterations() >= 16;
      if (node.loop.kind == LoopKind::Vector) lanes.insert(node.variable);
      visit(node.body, lanes);
      if (!is_long_fold || goes_by_leaves(node)) continue;
      stop_early(node, lanes);
      if (const Expr needed = need_for(block, k, lanes); needed && !needed->is_constant())
        node = make_guard(exprs_, needed, block_of(std::move(node)));
    }
  }

 private:
  // What must hold for the statement to change anything, if it folds in a masked term.
  std::optional<Mask> mask_of_term(const Node& node) const {
    if (!node.is_update() || node.update.term || std::ranges::count(kFoldOps, node.value->op) == 0)
      return std::nullopt;
    const Op op = node.value->op;
    const Expr term = node.value->operands[node.value->operands[0] == node.place ? 1 : 0];
    const Buffer* total = node.place->buffer;
    if (term->op != Op::Where || (op == Op::Add && is_float(term->dtype) &&
                                  (total->op != Op::Alloc || may_be_minus_zero_.contains(total))))
      return std::nullopt;
    const Expr nothing = exprs_.constant(term->dtype, identity_of(op, term->dtype));
    if (term->operands[1] != nothing && term->operands[2] != nothing) return std::nullopt;
    return Mask{term->operands[0], term->operands[2] == nothing};
  }

  //   for k < 4096: s += where(k < n, t(k), 0)   =>   for k < clamp(n, 0, 4096): the same
  void stop_early(Node& loop, const ExprSet& lanes) const {
    const Node* statement = &loop;
    while (statement->is_loop() && statement->body.size() == 1) statement = statement->body.data();
    const std::optional<Mask> mask = mask_of_term(*statement);
    if (!mask) return;
    Foresight foresight(exprs_, only(loop), lanes);
    foresight.fix(loop.variable);
    for (const auto& [a, b] : foresight.needs_of(*mask)) {
      const Wide step =
          a->is_data || a->interval.magnitude() > 1 << 29 ? 0 : linear(a).scale_of(loop.variable);
      if (step <= 0) continue;
      const Expr start = exprs_.sub(a, exprs_.apply(Op::Mul, loop.variable, step));
      if (mentions(start, loop.variable) || mentions(b, loop.variable)) continue;
      const Expr ahead =
          exprs_.apply(Op::Max, exprs_.sub(exprs_.clamp(b, a->interval.lo, a->interval.hi + 1), start), 0);
      const Expr count = exprs_.apply(Op::Div, exprs_.apply(Op::Add, ahead, step - 1), step);
      // A border of padding is not worth a bound that is no longer static.
      if (2 * count->interval.lo < loop.most_iterations())
        loop.value = exprs_.apply(Op::Min, {loop.value, count});
    }
  }

  // Whether anything may keep what the loop at block[k] leaves in its accumulators. Null if that is not
  // known.
  //
  //   for k: s += t(k)                   if j <= i: for k: s += t(k)
  //   y[j] = where(j <= i, s, 0)   =>    y[j] = where(j <= i, s, 0)
  Expr need_for(const Block& block, size_t k, const ExprSet& lanes) const {
    const BufferUse use = buffer_use(only(block[k]));
    const auto is_local = [&](Buffer* buffer) {
      return use.allocated.contains(buffer) || std::ranges::count(block, buffer, &Node::buffer) > 0;
    };
    if (!std::ranges::all_of(use.stored, is_local)) return nullptr;
    const auto reads_total = [&](Expr value) {
      return std::ranges::any_of(parts_of({value}),
                                 [&](Expr part) { return use.stored.contains(part->buffer); });
    };
    std::vector<Expr> open;
    for_each_node(Nodes(block).subspan(k + 1), [&](const Node& node) {
      std::ranges::copy(expressions_of(node), std::back_inserter(open));
    });
    std::vector<Mask> masks;
    for (ExprSet seen; !open.empty();) {
      const Expr part = open.back();
      open.pop_back();
      if (!part->is_data || !seen.insert(part).second) continue;
      if (use.stored.contains(part->buffer)) return nullptr;
      const std::vector<Expr>& in = part->operands;
      if (part->op == Op::Where && !reads_total(in[0]) && reads_total(in[1]) != reads_total(in[2])) {
        masks.push_back({in[0], reads_total(in[1])});
      } else {
        open.insert(open.end(), in.begin(), in.end());
      }
    }
    const Foresight foresight(exprs_, Nodes(block).subspan(k), lanes);
    Expr any = exprs_.integer(masks.empty() ? 1 : 0, DType::Bool);
    for (const Mask mask : masks) {
      Expr all = exprs_.integer(1, DType::Bool);
      for (const auto& [a, b] : foresight.needs_of(mask))
        all = exprs_.apply(Op::And, {all, exprs_.apply(Op::CmpLt, {a, b})});
      any = exprs_.apply(Op::Or, {any, all});
    }
    return any;
  }

  Exprs& exprs_;
  std::set<const Buffer*> may_be_minus_zero_;  // to which even adding 0.0 makes a difference
};

}  // namespace

void skip_masked(Exprs& exprs, Block& block) { Skipper(exprs, block).visit(block, {}); }

}  // namespace uir
