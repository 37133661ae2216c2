// A line of text for each statement that the oracle runs.
#pragma once

#include <string>

#include "oracle/oracle.h"

namespace uir {

// Such as "line 14  [i=0 k=1]  %xe = 2.0  from x[1]". Empty for a statement that does nothing to see.
std::string trace_line(const Analysis& analysis, Id id, const OracleState& state);

}  // namespace uir
