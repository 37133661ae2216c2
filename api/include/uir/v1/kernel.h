// A program, compiled, and launched on the caller's own arrays.
#pragma once

#include <iterator>
#include <span>

#include "uir/v1/passes.h"

namespace uir::v1 {

class Kernel;
class Sparse;

// Row-major elements that stay the caller's. A shape of rank 1 fits any param that has as many elements.
struct Array {
  Array(void* data, DType dtype, Shape shape) : data(data), dtype(dtype), shape(std::move(shape)) {}

  template <class T>
  Array(T* elements, Shape shape)
      : data(const_cast<std::remove_const_t<T>*>(elements)),
        dtype(dtype_of<std::remove_const_t<T>>()),
        shape(std::move(shape)),
        is_const(std::is_const_v<T>) {}

  // A std::vector, std::array, std::span or C array.
  template <class Elements, class = decltype(std::data(std::declval<Elements&>()))>
  Array(Elements&& elements)  // NOLINT(bugprone-forwarding-reference-overload)
      : Array(std::data(elements), {static_cast<int64_t>(std::size(elements))}) {}

  Array(Sparse& handle);        // NOLINT(google-explicit-constructor)
  Array(const Sparse& handle);  // NOLINT(google-explicit-constructor)

  void* data;
  DType dtype;
  Shape shape;
  bool is_const = false;
  bool on_gpu = false;  // `data` is a device pointer

  // In elements, one for each axis; none for a dense array. They must be ones that the param's `strided=`
  // allows.
  std::vector<int64_t> strides = {};

  bool is_sparse = false;  // `data` is a handle: a Sparse's, or one that an emitted file has made
};

// The leaves of a sparse param, which last from launch to launch. Any Kernel takes it whose param has the
// same dtype, shape and blocks. Copies share the leaves.
class Sparse {
 public:
  // With no active leaves. The name has no %.
  Sparse(const Kernel& kernel, const std::string& param);

  // Stores each value at its coordinates, of which there is one for each axis.
  void fill(std::span<const int32_t> coordinates, const Array& values);

  // Those of the active leaves, in row-major order, with one entry for each axis.
  std::vector<int32_t> origins() const;

  // Copies out the active leaves, in that order. The array must have room for just those.
  void read(const Array& leaves) const;

  const Shape& leaf_shape() const { return leaf_shape_; }

 private:
  friend struct Array;

  std::shared_ptr<void> handle_;
  DType dtype_;
  Shape shape_;
  Shape leaf_shape_;
};

// It is immutable: copies are cheap, and any number of threads may launch it at once.
class Kernel {
 public:
  // Runs the pipeline on its own copy of the program, verifies the result, and compiles it.
  explicit Kernel(Program program, const Config& config = {}, const Pass& pipeline = standard_pipeline);

  // One array for each param, by slot. Throws, before anything runs, if one has the wrong dtype, shape or
  // alignment, or is stored to and yet is const or overlaps another.
  //
  // With Backend::Cuda, arrays that are all on_gpu are used in place, and the call returns once the work is
  // on the default stream. Arrays on the host are copied there and back.
  //
  // A free size is the extent of an array whose param has that size as an extent, or is in `sizes`, or else
  // is typical.
  void launch(std::span<const Array> arrays) const;
  void launch(std::span<const Array> arrays, const std::map<std::string, int32_t>& sizes) const;

  template <class... Arrays>
  void operator()(Arrays&&... arrays) const {
    const std::initializer_list<Array> all = {Array(std::forward<Arrays>(arrays))...};
    launch({all.begin(), all.size()});
  }

  // What uirc would have remarked on, such as a loop that had to be made serial.
  const std::vector<std::string>& notes() const;

 private:
  friend class Sparse;
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

// The C or CUDA file that `uirc emit` prints, with a function of this name. It needs no compiler.
std::string emit(Program program, const Config& config = {}, const std::string& function = "kernel",
                 const Pass& pipeline = standard_pipeline);

}  // namespace uir::v1
