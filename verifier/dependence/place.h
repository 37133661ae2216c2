// Which elements of a buffer a view covers, as sums of the program's own values.
#pragma once

#include <vector>

#include "verifier/analysis.h"

namespace uir {

// constant + the sum of scale * value + the sum of scale * variable.
struct IndexSum {
  int64_t constant = 0;
  std::vector<std::pair<Id, int64_t>> values = {};
  std::vector<std::pair<size_t, int64_t>> variables = {};

  void add(const IndexSum& other, int64_t scale);
};

// A view with a shape covers many elements: one for each choice of the variables that makes every equation 0.
// A scalar view of a buffer, or of a part of one, has neither variables nor equations.
struct Place {
  Shape frame = {};  // the buffer's shape, or the one that the view reshapes the whole buffer to
  std::vector<IndexSum> axes = {};
  std::vector<int64_t> variable_extents = {};
  std::vector<IndexSum> equations = {};

  // The same place, with the buffer seen as one long axis.
  Place flattened() const;
};

// For a view, or for a shrink of a const.
Place place_of(const Analysis& analysis, Id view);

}  // namespace uir
