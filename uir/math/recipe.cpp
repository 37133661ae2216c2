#include "uir/math/recipe.h"

#include <algorithm>

#include "uir/math/evaluate.h"

namespace uir {
namespace {

// Runs a recipe on `count` arguments, a step at a time.
void follow(const Recipe& recipe, Word* out, const Word* x, const Word* y, size_t count) {
  thread_local std::vector<Word> results;
  results.resize(std::max(results.size(), recipe.size() * count));
  const auto column = [&](size_t step) { return &results[step * count]; };
  for (size_t k = 0; k < recipe.size(); k++) {
    const RecipeStep& step = recipe[k];
    if (step.op == Op::Param) {
      std::copy_n(step.bits == 0 ? x : y, count, column(k));
    } else if (step.op == Op::Literal) {
      std::fill_n(column(k), count, step.bits);
    } else {
      const std::vector<size_t>& from = step.operands;
      kernel_for(step.op, recipe[from.back()].dtype, step.dtype)(
          column(k), column(from[0]), column(from[from.size() / 2]), column(from.back()), count);
    }
  }
  std::copy_n(column(recipe.size() - 1), count, out);
}

}  // namespace

void MathFunction::apply(Word* out, const Word* x, const Word* y, size_t count) const {
  follow(usual, out, x, y, count);
  if (rare.empty()) return;
  for (size_t k = 0; k < count; k++) {
    if (std::fabs(to_double(usual[0].dtype, x[k])) >= rare_from) follow(rare, &out[k], &x[k], nullptr, 1);
  }
}

}  // namespace uir
