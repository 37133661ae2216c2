// The inputs that a submission is tried on.
#pragma once

#include <functional>

#include "course/exercise.h"
#include "uir/tensor.h"
#include "verifier/analysis.h"

namespace uir {

// The contents of every slot before a run.
using Case = std::vector<Tensor>;

// For each slot, whether it is one of the exercise's outputs.
std::vector<bool> output_slots(const Exercise& exercise, const Analysis& solution);

// Small whole numbers, varied ones and edge values in turn. Outputs hold junk that is never 0.
std::vector<Case> make_cases(const Exercise& exercise, const Analysis& solution, uint64_t seed);

// A case that still fails, with as many elements as possible made 0, 1 or otherwise plain.
Case simplest(Case failing, const std::vector<bool>& is_output,
              const std::function<bool(const Case&)>& fails);

}  // namespace uir
