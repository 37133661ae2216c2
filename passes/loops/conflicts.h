// Whether a rewrite would reverse two accesses to one element, at least one of them a store.
//
// This asks of a tree what the verifier's race check asks of a program, with the same code.
#pragma once

#include <optional>

#include "passes/tree/walk.h"
#include "verifier/dependence/solver.h"

namespace uir {

// Notes that name two conflicting iterations; nothing if there are none.
using Clash = std::optional<std::vector<std::string>>;

class Conflicts {
 public:
  // Between iterations that run at once, which may fold into one element atomically.
  Clash at_once(const Node& loop) { return find(loop, loop.body, loop.body, nullptr, nullptr, true); }

  // Whether no two iterations of the loop touch one word of the buffer, unless both only load it.
  bool has_one_owner(const Node& loop, const Buffer* buffer) {
    return !find(loop, loop.body, loop.body, nullptr, buffer);
  }

  // Between any two iterations of the loop.
  Clash across(const Node& loop) { return find(loop, loop.body, loop.body, nullptr); }

  // Between `later` in one iteration and `earlier` in a later one, both being parts of the loop's body.
  Clash backwards(const Node& loop, Nodes earlier, Nodes later) {
    return find(loop, later, earlier, nullptr);
  }

  // Between iterations that would change places if `inner`, a statement of the loop's body, became the outer
  // loop.
  Clash crossing(const Node& loop, const Node& inner) { return find(loop, only(inner), only(inner), &inner); }

 private:
  Clash find(const Node& loop, Nodes first, Nodes second, const Node* falling, const Buffer* alone = nullptr,
             bool has_atomics = false);

  Solver solver_;
};

}  // namespace uir
