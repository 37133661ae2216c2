// The movement ops: each finds, for a point of its result, the point of a source.
#pragma once

#include "oracle/field.h"
#include "verifier/analysis.h"

namespace uir {

// `operands` has a Field for each operand of the statement.
Field moved_field(const Analysis& analysis, Id id, const std::vector<FieldPtr>& operands);

}  // namespace uir
