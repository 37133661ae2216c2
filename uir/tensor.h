// A row-major array in the host's memory. A sparse one has leaves, and no data().
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "uir/leaves.h"

namespace uir {

class Tensor {
 public:
  // All zeros, aligned to a cache line. Throws an Error that says how much if there is no room.
  // With blocks it is sparse.
  Tensor(DType dtype, Shape shape, const std::vector<Shape>& blocks = {});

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
  size_t bytes() const { return leaves_ ? 0 : static_cast<size_t>(size_) * bytes_of(dtype_); }
  void* data() { return data_; }
  const void* data() const { return data_; }

  // Null if it is dense.
  Leaves* leaves() { return leaves_ ? &*leaves_ : nullptr; }
  const Leaves* leaves() const { return leaves_ ? &*leaves_ : nullptr; }

  void clear();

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
  std::optional<Leaves> leaves_;
};

std::vector<void*> data_of(std::vector<Tensor>& tensors);

// The first position at which two tensors of one type differ in their bits. All NaNs are alike. Sparse ones
// also differ where a leaf is active in only one.
std::optional<int64_t> first_difference(const Tensor& a, const Tensor& b);

// Throws an Error if the machine cannot spare `bytes`. Linux grants memory that it does not have, and kills
// the process that touches it, so a failed allocation is not warning enough.
void require_memory(double bytes, const std::string& purpose);

}  // namespace uir
