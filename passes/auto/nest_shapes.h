// What the automatic scheduler looks for in a loop nest: strides and reuse, never names or particular sizes.
#pragma once

#include <optional>

#include "passes/auto/draft.h"

namespace uir {

using Loops = std::vector<const Node*>;

// The perfectly nested loops from `first` on, whose bounds do not depend on each other.
Loops band_from(const Node& first, bool with_loaded_bounds = false);

// The loop that is all of its body, or null.
const Node* sole_loop(const Node& node);

// The band of a stage that is one nest; none for anything else.
Loops band_of(const Nest& nest);

// The labels of the loops that will not be unrolled.
std::vector<std::string> long_loops_in(Nodes body);

// Whether the loop can sink through everything in `body`.
bool can_jam(const Node& loop, Nodes body);

// Whether a long reduction takes large steps through memory. It is then better done for a whole row of
// outputs at a time, which reads memory in order.
bool strides_down(const Node& column, Nodes body);

// Whether each lane would walk along a row of its own, far from the other lanes' rows.
bool walks_rows(const Node& column, Nodes body);

// Whether the loop only updates scalars, from elements that follow each other in memory.
bool reads_in_order(const Node& fold, double longest_step = 1);

// Whether all iterations of the loop read the same run of memory, in a fold inside it.
bool shares_a_stream(const Node& loop, const Node& fold);

// If the last two loops load along one axis and store along the other: whether the inner one is the stores'.
std::optional<bool> transposes(const Loops& band);

// Whether some load's lanes lie at no fixed distance from each other.
bool gathers_along(const Node& column, Nodes body);

// A vector of several registers fills a cache line, and gives the CPU independent instructions side by side,
// which hides the latency of long chains such as exp's.
int registers_a_vector(const Node& column, Nodes body, const Target& target);

}  // namespace uir
