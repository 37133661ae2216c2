// A field becomes shifts and masks, and an element of a sparse buffer becomes a leaf and a place in it.
//
//   %g = field %p at=5 bits=6         %w = load %p mask=2016
//   %v = load %g                 =>   %v = shr %w 5
//   %s = store %g %x                  %y = shl %x 5
//                                     %s = store %p %y mask=2016
//
//   %e = shrink %grid %i shape=[]  =>   %leaf = lookup %grid (%i / 8)
//                                       %e = shrink %leaf (%i mod 8) shape=[]
//
// Every store to a field is atomic afterwards. A load keeps its mask only where it may meet one.
#include "passes/access/access.h"
#include "passes/tree/rewriter.h"
#include "passes/tree/update.h"

namespace uir {
namespace {

void lower_fields(Exprs& exprs, Block& block, const std::set<Buffer*>& shared) {
  for (Node& node : block) {
    if (node.update.field) node.update = masked(exprs, node.update);
    Rewriter rewrite(exprs);
    for (const Expr part : parts_of(expressions_of(node))) {
      if (part->op == Op::Field)
        rewrite.replace(part, shifted_out(exprs, rewrite(part), shared.contains(part->operands[0]->buffer)));
    }
    rewrite.edit(node);
    std::set<Buffer*> inside = shared;
    if (node.is_loop() && is_concurrent(node.loop.kind)) inside.merge(buffer_use(node.body).stored);
    lower_fields(exprs, node.body, inside);
  }
}

}  // namespace

void lower_access(LoopTree& tree) {
  find_owners(tree.body, false);
  lower_fields(*tree.exprs, tree.body, {});
  tree.looks_up_leaves = true;  // to_program splits the indices, after a schedule has had them whole
}

}  // namespace uir
