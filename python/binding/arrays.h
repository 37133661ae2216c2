// A Python array, seen through DLPack with no copy.
#pragma once

#include <nanobind/ndarray.h>

#include "python/binding/binding.h"
#include "runtime/call.h"
#include "uir/v1/kernel.h"

namespace uir::python {

class Borrowed {
 public:
  // Nothing unless it is a uir.Sparse, or an aligned array on the host whose dtype the language has. A tensor
  // that needs a gradient is not taken either, since the call would lose it.
  static std::optional<Borrowed> from(nb::handle object);

  nb::handle object() const { return object_; }
  void* address() const;
  v1::Array described() const;
  bool is_writable() const;

  // Adds all that a CallPlan rests on, and the array's Python type.
  void sign(std::vector<int64_t>& signature) const;

 private:
  nb::object object_;
  nb::ndarray<nb::ro> array_;
  DType dtype_ = DType::Bool;
  v1::Sparse* sparse_ = nullptr;
};

// Copies between two layouts of one shape.
void copy_elements(const void* from, const ArrayLayout& source, void* to, const ArrayLayout& target,
                   int64_t bytes);

}  // namespace uir::python
