// exp, log, sin and cos as recipes: straight lines of simpler ops. The oracle follows a recipe and the
// emitters print it, so every back end gets the same bits, and no libm has a say.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "uir/op.h"

namespace uir {

struct RecipeStep {
  Op op;  // Param is the argument, Literal a constant, and any other an arithmetic op
  DType dtype;
  std::vector<size_t> operands = {};  // earlier steps
  Word bits = 0;                      // of a Literal
};

// The last step is the result.
using Recipe = std::vector<RecipeStep>;

struct MathFunction {
  Recipe usual;

  // Where |x| >= rare_from, a longer recipe gives the result instead. Empty if there is no such case.
  Recipe rare = {};
  double rare_from = INFINITY;

  void apply(Word* out, const Word* x, size_t count) const;
};

constexpr bool has_recipe(Op op) { return op == Op::Exp || op == Op::Log || op == Op::Sin || op == Op::Cos; }

const MathFunction& math_function(Op op, DType dtype);

}  // namespace uir
