// Runs a program while asserting what the verifier claims to have proved. A failure is a bug in the verifier.
#pragma once

#include "oracle/oracle.h"

namespace uir {

// Throws a fault if a value leaves its interval, a view leaves its buffer, or two iterations of a loop that
// is not serial touch one element, and one of them stores to it. An observer in the options is still called.
Tally interpret_checking(const Analysis& analysis, std::vector<Tensor>& slots, OracleOptions options = {});

}  // namespace uir
