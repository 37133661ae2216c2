// Which elements of a buffer a view covers, as sums of the program's own values.
#pragma once

#include <vector>

#include "uir/affine.h"
#include "verifier/analysis.h"

namespace uir {

// A coordinate of some element of a view.
struct IndexSum {
  Affine<Id> values = {};
  Affine<size_t> variables = {};  // by number; its constant is 0

  void add(const IndexSum& other, int64_t scale);
};

// A view with a shape covers many elements: one for each choice of the variables that makes every equation 0.
// A scalar view of a buffer, or of a part of one, has neither variables nor equations.
struct Place {
  Extents frame = {};  // the buffer's shape, or the one that the view reshapes the whole buffer to
  std::vector<IndexSum> axes = {};
  Extents variable_extents = {};
  std::vector<IndexSum> equations = {};

  // If not, it covers those elements and more. Only a product with a free size makes it so.
  bool is_exact = true;

  IndexSum first_bit = {};  // of a field, within its word

  // The same place, with the buffer seen as one long axis. A free extent counts as its most, so a position
  // tells elements apart, but is not where they lie; address.h has that.
  Place flattened() const;

  // Of a scalar view: its row-major position in the buffer.
  Affine<Id> position() const { return flattened().axes[0].values; }
};

enum class Within : uint8_t { Buffer, Leaf };

// For a view, or for a shrink of a const.
Place place_of(const Analysis& analysis, Id view, Within frame = Within::Buffer);

// The stretch of each word's bits that holds all that an access touches.
struct BitSpan {
  IndexSum first;
  int count;
  bool is_exact = true;
};

BitSpan bits_of(const Analysis& analysis, Id access, const Place& place);

// What the variables of a place add to one of its coordinates.
Reach spread_of(const Place& place, const IndexSum& axis);

// Those of some loads and stores of one buffer, all in one frame.
std::vector<Place> places_of(const Analysis& analysis, const std::vector<Id>& accesses);

// False if a loop around the statement is sure to have no iterations.
bool can_run(const Analysis& analysis, Id statement);

}  // namespace uir
