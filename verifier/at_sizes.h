// A program with free sizes, at one value of each.
#pragma once

#include "uir/diagnostic.h"
#include "verifier/analysis.h"

namespace uir {

// The values of a program's free sizes, in line order.
using SizeChoice = std::vector<int64_t>;

SizeChoice typical_sizes(const Analysis& analysis);
int64_t value_at(const Analysis& analysis, const SizeChoice& sizes, const Formula& formula);

// With those sizes static. It has the same statements, and needs no new proof.
Analysis at_sizes(Analysis analysis, const SizeChoice& sizes);
inline Analysis at_typical_sizes(const Analysis& analysis) {
  return at_sizes(analysis, typical_sizes(analysis));
}

// Looks for sizes at which each error from number `first` on happens with them fixed, and adds what it finds
// there.
void name_failing_sizes(const Analysis& analysis, Diagnostics& diagnostics, size_t first);

}  // namespace uir
