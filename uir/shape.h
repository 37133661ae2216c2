// Shapes, and row-major arithmetic on them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "uir/dtype.h"

namespace uir {

using Shape = std::vector<int64_t>;

inline constexpr size_t kMaxRank = 16;
inline constexpr int64_t kMaxExtent = INT32_MAX;  // along an axis, and in a buffer
inline constexpr int64_t kMaxValueElements = int64_t{1} << 62;

// The number of elements, or INT64_MAX if there are more than that.
int64_t element_count(const Shape& shape);

// How many elements lie between neighbours along each axis.
std::vector<int64_t> strides_of(const Shape& shape);

// The coordinates of the element at a row-major position.
std::vector<int64_t> coordinates_of(int64_t position, const Shape& shape);

std::string list_text(const std::vector<int64_t>& numbers);  // "[2, 3]"
std::string type_text(DType dtype, const Shape& shape);      // "f32 [2, 3]", or "f32" for a scalar

// "x[1, 2]", or "x" for a scalar.
std::string element_text(const std::string& name, int64_t position, const Shape& shape);

}  // namespace uir
