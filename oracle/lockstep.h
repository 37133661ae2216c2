// The oracle spends most of its time finding its next statement, so where it is plainly safe it runs each
// statement for many iterations of a loop at once.
//
// "Plainly" matters: the test here is its own and reads no dependence analysis, so that a bug in that
// analysis cannot fool the optimizer and the oracle alike.
#pragma once

#include "verifier/analysis.h"

namespace uir {

// Whether a statement has a shape or a shaped operand, other than a buffer or a const that it takes one
// element of.
bool is_tensor_statement(const Analysis& analysis, Id id);

// True if the loop is long, holds only scalar statements and loops of fixed length, and each buffer that it
// stores to is only ever touched at the loop's own counter along one axis.
bool can_run_in_lockstep(const Analysis& analysis, Id loop);

}  // namespace uir
