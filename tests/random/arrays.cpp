#include "tests/random/arrays.h"

#include <cstring>

namespace uir::testing {

// A listed axis and the unlisted ones before it step through memory as one. Those after the last are dense.
CallerArrays::CallerArrays(Random& random, const Analysis& analysis, const SizeChoice& sizes)
    : numbers_(sizes) {
  const Analysis here = at_sizes(analysis, sizes);
  for (const Id param : analysis.params) {
    const Shape& shape = here.shape(param);
    const std::vector<size_t> given = analysis.strided_axes(param);
    ArrayLayout layout{shape, Shape(shape.size())};
    int64_t span = 1;
    const auto place = [&](size_t first, size_t end, int64_t stride) {
      for (size_t axis = end; axis-- > first; stride *= shape[axis]) layout.strides[axis] = stride;
      span = std::abs(stride);
    };
    place(given.empty() ? 0 : given.back() + 1, shape.size(), 1);
    std::vector<size_t> order;
    for (size_t k = 0; k < given.size(); k++)
      order.insert(order.begin() + (random.one_in(2) ? 0 : random.between(0, std::ssize(order))), k);
    for (const size_t k : order) {
      const int64_t gap = random.one_in(2) ? 0 : random.between(1, 3);
      place(k == 0 ? 0 : given[k - 1] + 1, given[k] + 1, random.one_in(4) ? -span - gap : span + gap);
    }
    for (const size_t axis : given) numbers_.push_back(layout.strides[axis]);
    layouts_.push_back(std::move(layout));
  }
}

std::vector<Tensor> CallerArrays::laid_out(const std::vector<Tensor>& dense) const {
  std::vector<Tensor> flat;
  for (size_t slot = 0; slot < dense.size(); slot++) {
    const auto [lowest, highest] = layouts_[slot].span();
    Tensor& array = flat.emplace_back(dense[slot].dtype(), Shape{highest - lowest + 1});
    std::memset(array.data(), 1, array.bytes());
    for (int64_t k = 0; k < element_count(dense[slot].shape()); k++)
      array.set(layouts_[slot].offset_of(k) - lowest, dense[slot].get(k));
  }
  return flat;
}

std::vector<void*> CallerArrays::arguments(std::vector<Tensor>& flat) const {
  std::vector<void*> pointers;
  pointers.reserve(flat.size());
  for (size_t slot = 0; slot < flat.size(); slot++)
    pointers.push_back(static_cast<char*>(flat[slot].data()) + origin(slot, flat[slot].dtype()));
  return with_numbers(pointers, numbers_);
}

}  // namespace uir::testing
