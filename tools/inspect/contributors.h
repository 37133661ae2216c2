// Which input elements each output element is made from, and how often.
//
// An element counts once for each way in which it reaches the output. A `where` whose condition comes from
// counters alone passes on only the arm that it takes, so a masked tap does not contribute. An index or a
// condition that comes from data contributes too, and what it selects is what the given inputs make it
// select.
#pragma once

#include <map>

#include "uir/tensor.h"
#include "verifier/analysis.h"

namespace uir {

struct Element {
  size_t slot;
  int64_t position;

  auto operator<=>(const Element&) const = default;
};

// The counts stop at the highest uint64_t.
using Contributors = std::map<Element, uint64_t>;

// Both take programs of scalar loops, and throw if a run is too long to follow.
Contributors contributors_of(const Analysis& loops, std::vector<Tensor> slots, Element output);

// The first element, of any slot, whose contributors differ between two programs with the same params.
std::optional<Element> first_with_other_contributors(const Analysis& a, const Analysis& b,
                                                     const std::vector<Tensor>& slots);

}  // namespace uir
