// Reverse mode: the program is run forwards, and then statement by statement backwards.
#pragma once

#include "passes/gradient/copier.h"

namespace uir::autodiff {

struct GradientParams {
  std::vector<std::pair<Id, Term>> incoming;  // for each float param that is stored to
  std::vector<std::pair<Id, Term>> outgoing;  // for each that was asked for
  bool with_results = false;
};

void write_sweeps(const Analysis& source, Sketch& sketch, const Copier& copies, const GradientParams& params);

}  // namespace uir::autodiff
