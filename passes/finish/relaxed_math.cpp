#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {

void fuse_multiply_adds(Exprs& exprs, Block& block) {
  Rewriter rewrite(exprs);
  for (Expr part : parts_in(block)) {  // operands come before their users
    if (!is_float(part->dtype) || (part->op != Op::Add && part->op != Op::Sub)) continue;
    const size_t side = part->operands[1]->op == Op::Mul ? 1 : 0;
    const Expr product = part->operands[side];
    if (product->op != Op::Mul) continue;
    std::vector<Expr> operands = {rewrite(product->operands[0]), rewrite(product->operands[1]),
                                  rewrite(part->operands[1 - side])};
    if (Expr& negated = operands[side == 1 ? 0 : 2]; part->op == Op::Sub)
      negated = exprs.apply(Op::Neg, {negated});
    rewrite.replace(part, exprs.apply(Op::Fma, std::move(operands)));
  }
  rewrite.edit(block);
}

}  // namespace uir
