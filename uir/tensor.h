// A dense row-major array in the host's memory.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "uir/dtype.h"
#include "uir/shape.h"

namespace uir {

class Tensor {
 public:
  // All zeros, aligned to a cache line. Throws an Error that says how much if there is no room.
  Tensor(DType dtype, Shape shape);

  // Of elements that stay their owner's, and must outlive this. A copy of it has elements of its own.
  Tensor(DType dtype, Shape shape, void* elements)
      : dtype_(dtype), shape_(std::move(shape)), size_(element_count(shape_)), data_(elements) {}

  Tensor(const Tensor& other);
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(const Tensor& other) { return *this = Tensor(other); }
  Tensor& operator=(Tensor&&) noexcept = default;
  ~Tensor() = default;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t bytes() const { return static_cast<size_t>(size_) * bytes_of(dtype_); }
  void* data() { return data_; }
  const void* data() const { return data_; }

  // Gives the same elements another shape of the same size.
  void reshape(Shape shape) { shape_ = std::move(shape); }

  Word get(int64_t position) const;
  void set(int64_t position, Word word);

  // out[k] = get(positions[k]), and set(positions[k], words[k]), for each k below count.
  void gather(const Word* positions, Word* out, size_t count) const;
  void scatter(const Word* positions, const Word* words, size_t count);

  std::string text() const;

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  DType dtype_;
  Shape shape_;
  int64_t size_;
  std::unique_ptr<void, Free> block_;
  void* data_ = nullptr;
};

std::vector<void*> data_of(std::vector<Tensor>& tensors);

// The first position at which two tensors of one type differ in their bits. All NaNs are alike.
std::optional<int64_t> first_difference(const Tensor& a, const Tensor& b);

// Throws an Error if the machine cannot spare `bytes`. Linux grants memory that it does not have, and kills
// the process that touches it, so a failed allocation is not warning enough.
void require_memory(double bytes, const std::string& purpose);

}  // namespace uir
