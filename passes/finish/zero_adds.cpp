// 0.0 + x is x for every x but -0.0, and every sum starts from 0.0. This pass works out which floats cannot
// be -0.0, following values through lets and scratch buffers, and drops the add there.
#include <map>

#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// Each implies those before it. A NaN may have any.
enum class Sign : uint8_t { Any, NotMinusZero, Plus };

class ZeroAdds {
 public:
  explicit ZeroAdds(Exprs& exprs) : rewrite_(exprs) {}

  void run(Block& block) {
    for_each_node(block, [&](const Node& node) {
      if (node.is_store()) stores_left_[node.place->buffer]++;
    });
    for_each_node(block, [&](const Node& node) { visit(node); });
    rewrite_.edit(block);
  }

 private:
  void visit(const Node& node) {
    if (node.is_loop() || !node.value) return;
    for (Expr part : parts_of({node.value})) {
      if (!is_float(part->dtype) || signs_.contains(part)) continue;
      signs_[part] = sign_of(part);
      const bool adds_zero =
          part->op == Op::Add && part->operands[0]->is_constant() && part->operands[0]->bits == 0;
      if (adds_zero && signs_[part->operands[1]] != Sign::Any)
        rewrite_.replace(part, rewrite_(part->operands[1]));
    }
    if (node.variable) signs_[node.variable] = signs_[node.value];
    if (!node.is_store()) return;
    Sign& stored = stored_.try_emplace(node.place->buffer, Sign::Plus).first->second;
    stored = std::min(stored, signs_[node.value]);
    stores_left_[node.place->buffer]--;
  }

  Sign sign_of(Expr expr) {
    const auto in = [&](size_t k) { return signs_[expr->operands[k]]; };
    switch (expr->op) {
      case Op::Literal: return expr->bits >> (bits_of(expr->dtype) - 1) == 0 ? Sign::Plus : Sign::Any;
      case Op::Load: {  // known only once every store to the buffer has been seen
        const bool known = expr->buffer->op == Op::Alloc && stores_left_[expr->buffer] == 0 &&
                           stored_.contains(expr->buffer);
        return known ? stored_[expr->buffer] : Sign::Any;
      }
      case Op::Cast: {
        const Expr source = expr->operands[0];
        return is_float(source->dtype)    ? Sign::Any
               : source->interval.lo >= 0 ? Sign::Plus
                                          : Sign::NotMinusZero;
      }
      case Op::Abs:
      case Op::Exp: return Sign::Plus;
      case Op::Add: return in(0) == in(1) ? in(0) : Sign::NotMinusZero;  // only -0.0 + -0.0 gives -0.0
      case Op::Sub: return std::min(in(0), Sign::NotMinusZero);
      case Op::Mul:
      case Op::Div:
        return expr->operands[0] == expr->operands[1] || std::min(in(0), in(1)) == Sign::Plus ? Sign::Plus
                                                                                              : Sign::Any;
      case Op::Where: return std::min(in(1), in(2));
      default: return Sign::Any;
    }
  }

  Rewriter rewrite_;
  std::unordered_map<Expr, Sign> signs_;
  std::map<Buffer*, Sign> stored_;
  std::map<Buffer*, int> stores_left_;
};

}  // namespace

void drop_zero_adds(Exprs& exprs, Block& block) { ZeroAdds(exprs).run(block); }

}  // namespace uir
