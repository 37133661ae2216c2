// NumPy's .npy files.
#pragma once

#include <string>
#include <string_view>

#include "uir/tensor.h"

namespace uir {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  DType dtype;
  Shape shape;
  bool big_endian;
  bool fortran_order;
  size_t size;  // of all that comes before the elements
};

// Throws unless a tensor can have the shape that a file states.
void check_stored_shape(const Shape& shape);

// From the start of a file that has `file_size` bytes in all. Throws if the elements cannot all be there.
NpyHeader decode_npy_header(std::string_view bytes, size_t file_size);

// Format versions 1 to 3, in either byte order, in C or Fortran order.
Tensor decode_npy(std::string_view bytes);

// Format version 1.0. Every NaN is written as the same one, so that equal results are equal files.
std::string encode_npy(const Tensor& tensor);

}  // namespace uir
