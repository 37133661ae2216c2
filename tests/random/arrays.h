// The arrays of one call as a caller with strides has them: axes in any order, some reversed, and gaps.
#pragma once

#include "runtime/call.h"
#include "uir/random.h"

namespace uir::testing {

class CallerArrays {
 public:
  CallerArrays(Random& random, const Analysis& analysis, const SizeChoice& sizes);

  const CallNumbers& numbers() const { return numbers_; }

  // Each dense tensor in a flat one that just holds its span. The gaps hold a pattern, which must survive.
  std::vector<Tensor> laid_out(const std::vector<Tensor>& dense) const;

  // Where in that the param's pointer is, in bytes.
  size_t origin(size_t slot, DType dtype) const { return -layouts_[slot].span().first * bytes_of(dtype); }
  std::vector<void*> arguments(std::vector<Tensor>& flat) const;

 private:
  CallNumbers numbers_;
  std::vector<ArrayLayout> layouts_;
};

}  // namespace uir::testing
