// The table of recipes.
#include "uir/math/formats.h"

namespace uir {
namespace {

MathFunction define(Op op, const math::Format& format) {
  MathFunction function;
  const Term x = Term::argument(function.usual, format.real);
  switch (op) {
    case Op::Exp: exponential(x, format); break;
    case Op::Log: logarithm(x, format); break;
    case Op::Tanh: hyperbolic_tangent(x, format); break;
    case Op::Erf: error_function(x, format); break;
    case Op::Log1p: logarithm_of_one_plus(x, format); break;
    case Op::Expm1: exponential_less_one(x, format); break;
    case Op::Pow: power(x, Term::argument(function.usual, format.real, 1), format); break;
    case Op::Atan2: angle_of(x, Term::argument(function.usual, format.real, 1), format); break;
    default:
      sine_or_cosine(op, x, format, false);
      sine_or_cosine(op, Term::argument(function.rare, format.real), format, true);
      function.rare_from = 0x1p20;
  }
  return function;
}

}  // namespace

const MathFunction& math_function(Op op, DType dtype) {
  static const std::vector<MathFunction> functions = [] {
    std::vector<MathFunction> all;
    for (const OpInfo& row : all_ops()) {
      if (has_recipe(row.op)) all.insert(all.end(), {define(row.op, math::kF32), define(row.op, math::kF64)});
    }
    return all;
  }();
  return functions[2 * (static_cast<size_t>(op) - static_cast<size_t>(Op::Exp)) +
                   (dtype == DType::F64 ? 1 : 0)];
}

}  // namespace uir
