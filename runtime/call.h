// What a call passes beside its pointers.
#pragma once

#include "uir/tensor.h"
#include "verifier/at_sizes.h"

namespace uir {

// How one param's elements lie around its pointer.
struct ArrayLayout {
  Shape shape;
  std::vector<int64_t> strides;

  // The offsets of its lowest element and its highest.
  std::pair<int64_t, int64_t> span() const;
  int64_t offset_of(int64_t position) const;  // from a row-major position
};

// The free sizes, and then the strides, as the emitted function takes them.
using CallNumbers = std::vector<int64_t>;

size_t count_of_numbers(const Analysis& analysis);

// For dense arrays.
CallNumbers dense_numbers(const Analysis& analysis, const SizeChoice& sizes);

// By slot.
std::vector<ArrayLayout> layouts_for(const Analysis& analysis, const CallNumbers& numbers);

// A compiled program's entry takes one word for each argument: the pointers, and then the numbers.
std::vector<void*> with_numbers(std::vector<void*> pointers, const CallNumbers& numbers);
CallNumbers numbers_among(const Analysis& analysis, void* const* arguments);

}  // namespace uir
