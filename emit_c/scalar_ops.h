// One op as a C expression that leaves the C compiler no choice: no promotion, no trap, no short constant.
#pragma once

#include <string>
#include <vector>

#include "emit_c/code.h"
#include "uir/op.h"

namespace uir {

// A bool is a uint8_t that holds 0 or 1, since a byte in memory may hold anything.
std::string c_type(DType dtype);
std::string c_literal(Prelude& prelude, DType dtype, Word word);

struct Operation {
  Op op;
  DType operand;  // of the last operand
  DType result;
  bool never_wraps = false;   // signed arithmetic is safe, and tells the C compiler more
  bool safe_divisor = false;  // it is neither 0 nor -1
  bool any_nan = false;       // a bitcast whose result does not matter for a NaN
  bool foregone = false;      // a comparison whose outcome a C compiler could see, and would warn of
};

// Each argument is a name, a literal or an indexed name.
std::string scalar_expression(Prelude& prelude, const Operation& operation,
                              const std::vector<std::string>& arguments);

// "+" for add, and so on; empty for an op that C has no operator for.
std::string_view c_operator(Op op);

}  // namespace uir
