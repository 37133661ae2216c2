// Where an element lies in memory. The proofs go by coordinates, so free extents and the caller's strides
// meet only here, on the way to the emitters.
#pragma once

#include "verifier/dependence/place.h"

namespace uir {

// The elements from one coordinate to the next: a formula, times the caller's stride for an axis if there is
// one.
struct Pitch {
  Formula factor = 1;
  std::optional<size_t> strided_axis = {};

  bool is_static() const { return factor.is_constant() && !strided_axis; }
  bool operator==(const Pitch&) const = default;
  bool operator<(const Pitch& other) const {
    return std::tie(strided_axis, factor) < std::tie(other.strided_axis, other.factor);
  }
};

// Those of a param's strided axes that are worth a fast path for when they are dense: the last, and the one
// before it if the last is as short as a pixel's channels.
std::vector<size_t> inner_strided_axes(const Analysis& analysis, Id param);

// For each axis of a shape that a whole buffer is seen as. Nothing if one runs across an axis that is
// strided.
std::optional<std::vector<Pitch>> pitches_of(const Analysis& analysis, Id buffer, const Extents& frame,
                                             bool dense_inside = false);

struct Address {
  Id buffer;  // none for a table
  Affine<Id> dense = {};
  std::vector<std::pair<Pitch, Affine<Id>>> pitched = {};  // to be added, each times its pitch
};

// Of a scalar view, or a shrink of a const. In a sparse buffer it counts from the start of the leaf.
// With `dense_inside`, the inner strided axes are known to be
// dense.
Address address_of(const Analysis& analysis, Id view, bool dense_inside = false);

}  // namespace uir
