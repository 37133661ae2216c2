// exp, log and their kin as recipes: straight lines of simpler ops. The oracle follows a recipe and the
// emitters print it, so every back end gets the same bits, and no libm has a say.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "uir/op.h"

namespace uir {

struct RecipeStep {
  Op op;  // Param is an argument, Literal a constant, and any other an arithmetic op
  DType dtype;
  std::vector<size_t> operands = {};  // earlier steps
  Word bits = 0;                      // of a Literal; of a Param, which argument it is
};

// The last step is the result.
using Recipe = std::vector<RecipeStep>;

struct MathFunction {
  Recipe usual;

  // Where |x| >= rare_from, a longer recipe gives the result instead. Empty if there is no such case.
  Recipe rare = {};
  double rare_from = INFINITY;

  void apply(Word* out, const Word* x, const Word* y, size_t count) const;
};

constexpr bool has_recipe(Op op) { return Op::Exp <= op && op <= Op::Atan2; }

// For f32 or f64.
const MathFunction& math_function(Op op, DType dtype);

}  // namespace uir
