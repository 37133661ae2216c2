// Lowering gives a value a buffer if that saves work. These get one because it makes the loops simpler.
#pragma once

#include "passes/auto/draft.h"

namespace uir {

// They are: a padded operand of a long fold, whose border is then dealt with once and not for each term; a
// product under another fold, which then gets a register tile; and a fold under a gather, which then reads
// its operands in order. Keeps its directives in the draft, and leaves the tree as they make it.
void store_operands(Draft& draft, LoopTree& tree);

}  // namespace uir
