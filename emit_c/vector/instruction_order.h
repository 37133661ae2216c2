// Orders the arithmetic of a vector loop so that few vectors are live at once.
//
// The verifier's order finishes one output before it starts the next, so a load that several outputs share
// would stay live throughout, and spill. Here each vector is used up as soon as it exists: a stencil then
// reads its rows once, top to bottom, and holds only its running sums.
#pragma once

#include <functional>

#include "verifier/analysis.h"

namespace uir {

// The statements inside the loop. Loops, stores, and loads of what is stored keep their order.
std::vector<Id> instruction_order(const Analysis& analysis, Id loop,
                                  const std::function<bool(Id)>& is_vector);

}  // namespace uir
