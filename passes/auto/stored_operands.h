// Lowering gives a value a buffer if that saves work. These get one because it makes the loops simpler.
#pragma once

#include "passes/auto/draft.h"

namespace uir {

struct StoredOperands {
  Directives surely;
  Directives maybe;  // for the model to decide
};

// They are: a padded operand of a long fold, whose border is then dealt with once and not for each term; a
// product under another fold, which then gets a register tile; and a fold under a gather, which then reads
// its operands in order. A mask that is only a formula of counters may be better without one.
StoredOperands operands_to_store(const Analysis& analysis, const LoopTree& tree);

}  // namespace uir
