// Finds the statements that are sure to give the same value or name the same place.
#pragma once

#include "verifier/analysis.h"

namespace uir {

enum class SizesAre : uint8_t { AsSet, Unknown };

// For each needed statement, the first one with the same op, attributes and operands, seen through any
// `after`. A load, a range and a buffer are like nothing else.
IdMap<Id> value_numbers(const Analysis& analysis, SizesAre sizes = SizesAre::AsSet);

}  // namespace uir
