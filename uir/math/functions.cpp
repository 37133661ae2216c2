// The table of recipes.
#include <functional>
#include <map>

#include "uir/math/formats.h"

namespace uir {
namespace {

// Each step comes after its operands, taken from left to right. So uirc emits the same text whichever
// compiler built it.
Recipe in_fixed_order(const Recipe& written) {
  Recipe ordered;
  std::map<size_t, size_t> places;
  const std::function<size_t(size_t)> place = [&](size_t at) {
    if (places.contains(at)) return places[at];
    RecipeStep step = written[at];
    for (size_t& operand : step.operands) operand = place(operand);
    ordered.push_back(std::move(step));
    return places[at] = ordered.size() - 1;
  };
  if (!written.empty()) place(written.size() - 1);
  return ordered;
}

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
  return {in_fixed_order(function.usual), in_fixed_order(function.rare), function.rare_from};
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
