// -O for a GPU: which stages make up each kernel, and the size of its tiles.
#pragma once

#include "passes/auto/draft.h"

namespace uir {

// Adds to the draft, whose tree this is. What it leaves alone is offloaded as it stands.
void plan_kernels(Draft& draft, LoopTree tree);

}  // namespace uir
