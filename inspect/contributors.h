// Which input elements each output element is made from, and how often.
//
// An element counts once for each way in which it reaches the output. A `where` whose condition comes from
// counters alone passes on only the arm that it takes, so a masked tap does not contribute. An index or a
// condition that comes from data contributes too, and what it selects is what the given inputs make it
// select. A word that is stored in part, or folded into, keeps what it was made from.
#pragma once

#include <functional>
#include <map>

#include "oracle/oracle.h"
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

inline uint64_t saturating_sum(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

// What a value is made from, in whatever form its follower likes. 0 is made of nothing.
using Tag = uint64_t;

struct Tagging {
  std::function<Tag(Element)> input;
  std::function<Tag(Tag, Tag)> join;

  // If given, these hear of each store whose gate is open, and choose the element's tag; and of each alloc.
  std::function<Tag(Id, const OracleState&, Tag)> stored = {};
  std::function<void(Id)> allocated = {};
};

// Runs scalar loops with a tag beside each value, and gives the final tag of every element of every slot.
std::vector<std::vector<Tag>> follow_tags(const Analysis& loops, std::vector<Tensor> slots,
                                          const Tagging& tagging, uint64_t most_steps);

// Both take programs of scalar loops, and throw if a run is too long to follow.
Contributors contributors_of(const Analysis& loops, std::vector<Tensor> slots, Element output);

// The first element, of any slot, whose contributors differ between two programs with the same params.
std::optional<Element> first_with_other_contributors(const Analysis& a, const Analysis& b,
                                                     const std::vector<Tensor>& slots);

}  // namespace uir
