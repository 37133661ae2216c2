// Immutable sets of small numbers that share their common parts.
//
// Every statement has the set of stores that it depends on. As bit sets those would take quadratic room, but
// each differs little from an operand's, so as binary tries they take a few nodes apiece.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace uir {

class NumberSets {
 public:
  using Set = uint32_t;
  static constexpr Set kEmpty = 0;

  // For numbers below `limit`.
  explicit NumberSets(size_t limit) : width_(std::bit_ceil(limit + 1)) {}

  Set with(Set set, size_t number) { return with(set, number, width_); }

  Set unite(Set a, Set b) {
    if (a == b || b == kEmpty || a == kFull) return a;
    if (a == kEmpty || b == kFull) return b;
    const Halves both = {unite(nodes_[a][0], nodes_[b][0]), unite(nodes_[a][1], nodes_[b][1])};
    return both == nodes_[a] ? a : both == nodes_[b] ? b : make(both);
  }

  // The least number from `from` on that the set lacks.
  size_t first_missing(Set set, size_t from) const { return first_missing(set, from, width_); }

 private:
  using Halves = std::array<Set, 2>;
  static constexpr Set kFull = 1;

  Set make(Halves halves) {
    if (halves == nodes_[kFull]) return kFull;
    nodes_.push_back(halves);
    return static_cast<Set>(nodes_.size() - 1);
  }

  Set with(Set set, size_t number, size_t width) {
    if (width == 1 || set == kFull) return kFull;
    Halves halves = nodes_[set];
    Set& half = halves[number / (width / 2)];
    half = with(half, number % (width / 2), width / 2);
    return make(halves);
  }

  size_t first_missing(Set set, size_t from, size_t width) const {
    if (set == kEmpty || set == kFull) return set == kEmpty ? from : width;
    const size_t half = width / 2;
    const size_t low = from < half ? first_missing(nodes_[set][0], from, half) : from;
    return low < half ? low : half + first_missing(nodes_[set][1], low - half, half);
  }

  size_t width_;
  std::vector<Halves> nodes_ = {{kEmpty, kEmpty}, {kFull, kFull}};
};

}  // namespace uir
