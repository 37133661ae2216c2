#include "uir/shape.h"

namespace uir {

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return INT64_MAX;
  }
  return count;
}

std::vector<int64_t> strides_of(const Shape& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; axis--) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::vector<int64_t> coordinates_of(int64_t position, const Shape& shape) {
  std::vector<int64_t> coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

std::string list_text(const std::vector<int64_t>& numbers) {
  std::string text = "[";
  for (int64_t number : numbers) text += (text.size() > 1 ? ", " : "") + std::to_string(number);
  return text + "]";
}

std::string type_text(DType dtype, const Shape& shape) {
  return std::string(name_of(dtype)) + (shape.empty() ? "" : " " + list_text(shape));
}

std::string element_text(const std::string& name, int64_t position, const Shape& shape) {
  return shape.empty() ? name : name + list_text(coordinates_of(position, shape));
}

}  // namespace uir
