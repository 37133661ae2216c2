#include "runtime/call.h"

#include <bit>

namespace uir {

std::pair<int64_t, int64_t> ArrayLayout::span() const {
  std::pair<int64_t, int64_t> ends;
  for (size_t axis = 0; axis < shape.size(); axis++)
    (strides[axis] < 0 ? ends.first : ends.second) += strides[axis] * (shape[axis] - 1);
  return ends;
}

int64_t ArrayLayout::offset_of(int64_t position) const {
  int64_t offset = 0;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    offset += position % shape[axis] * strides[axis];
  return offset;
}

CallNumbers dense_numbers(const Analysis& analysis, const SizeChoice& sizes) {
  CallNumbers numbers = sizes;
  for (const Id param : analysis.params) {
    const Extents shape = analysis.extents(param);
    for (const size_t axis : analysis.strided_axes(param))
      numbers.push_back(value_at(
          analysis, sizes, Extents(shape.begin() + static_cast<int64_t>(axis) + 1, shape.end()).product()));
  }
  return numbers;
}

std::vector<ArrayLayout> layouts_for(const Analysis& analysis, const CallNumbers& numbers) {
  std::vector<ArrayLayout> layouts;
  size_t next = analysis.free_sizes.size();
  for (const Id param : analysis.params) {
    ArrayLayout& layout = layouts.emplace_back();
    for (const Formula& extent : analysis.extents(param))
      layout.shape.push_back(value_at(analysis, numbers, extent));
    layout.strides.resize(layout.shape.size());
    std::vector<size_t> given = analysis.strided_axes(param);
    const size_t first = std::exchange(next, next + given.size());
    int64_t stride = 1;
    for (size_t axis = layout.shape.size(); axis-- > 0; stride *= layout.shape[axis]) {
      if (!given.empty() && given.back() == axis) {
        given.pop_back();
        stride = numbers[first + given.size()];
      }
      layout.strides[axis] = stride;
    }
  }
  return layouts;
}

std::vector<void*> with_numbers(std::vector<void*> pointers, const CallNumbers& numbers) {
  for (const int64_t number : numbers) pointers.push_back(std::bit_cast<void*>(number));
  return pointers;
}

size_t count_of_numbers(const Analysis& analysis) {
  size_t count = analysis.free_sizes.size();
  for (const Id param : analysis.params) count += analysis.strided_axes(param).size();
  return count;
}

CallNumbers numbers_among(const Analysis& analysis, void* const* arguments) {
  CallNumbers numbers(count_of_numbers(analysis));
  for (size_t k = 0; k < numbers.size(); k++)
    numbers[k] = std::bit_cast<int64_t>(arguments[analysis.params.size() + k]);
  return numbers;
}

}  // namespace uir
