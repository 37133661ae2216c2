#include "uir/tensor.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "text/strings.h"
#include "uir/error.h"
#include "uir/literal.h"
#include "uir/printer.h"

namespace uir {
namespace {

constexpr size_t kAlignment = 64;

// A bool lies in memory as a byte, of which any but 0 is true.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

double available_bytes() {
  double available = INFINITY;
  std::ifstream machine("/proc/meminfo");
  for (std::string word; machine >> word;) {
    if (double kib = 0; word == "MemAvailable:" && machine >> kib) available = kib * 1024;
  }
  if (double limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    available = std::min(available, limit);
  double mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    available = std::min(available, static_cast<double>(limit.rlim_cur) - mapped_pages * getpagesize());
  return available;
}

}  // namespace

void require_memory(double bytes, const std::string& purpose) {
  if (bytes < 64 << 20) return;
  if (const double available = available_bytes(); bytes > available) {
    throw limit_error("not enough memory: {} would take {}, and {} is available", purpose, bytes_text(bytes),
                      bytes_text(available));
  }
}

Tensor::Tensor(DType dtype, Shape shape, const std::vector<Shape>& blocks)
    : dtype_(dtype), shape_(std::move(shape)), size_(element_count(shape_)) {
  if (!blocks.empty()) {
    leaves_.emplace(shape_, blocks);
    return;
  }
  const double wanted = static_cast<double>(size_) * bytes_of(dtype);
  if (wanted > 1 << 20) require_memory(wanted, "a tensor of " + type_text(dtype, shape_));
  size_t room = bytes() + kAlignment;
  if (wanted < 0x1p62) block_.reset(std::calloc(room, 1));  // unlike aligned_alloc, touches no page
  if (!block_) {
    throw limit_error("not enough memory: a tensor of {} would take {}", type_text(dtype, shape_),
                      bytes_text(wanted));
  }
  data_ = block_.get();
  std::align(kAlignment, bytes(), data_, room);
}

Tensor::Tensor(const Tensor& other)
    : Tensor(other.dtype_, other.shape_, other.leaves_ ? other.leaves_->blocks() : std::vector<Shape>()) {
  leaves_ = other.leaves_;
  if (data_) std::memcpy(data_, other.data_, bytes());
}

void Tensor::clear() { leaves_ ? leaves_->clear() : void(std::memset(data_, 0, bytes())); }

Word Tensor::get(int64_t position) const {
  const auto at = static_cast<Word>(position);
  Word word = 0;
  gather(&at, &word, 1);
  return word;
}

void Tensor::set(int64_t position, Word word) {
  const auto at = static_cast<Word>(position);
  scatter(&at, &word, 1);
}

void Tensor::gather(const Word* positions, Word* out, size_t count) const {
  if (leaves_) {
    for (size_t k = 0; k < count; k++) out[k] = leaves_->get(static_cast<int64_t>(positions[k]));
    return;
  }
  with_type(dtype_, [=, this]<class T>(T) {
    const auto* elements = static_cast<const Stored<T>*>(data_);
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) out[k] = to_word(static_cast<T>(elements[positions[k]]));
  });
}

void Tensor::scatter(const Word* positions, const Word* words, size_t count) {
  if (leaves_) {
    for (size_t k = 0; k < count; k++) leaves_->set(static_cast<int64_t>(positions[k]), words[k]);
    return;
  }
  with_type(dtype_, [=, this]<class T>(T) {
    auto* elements = static_cast<Stored<T>*>(data_);
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) elements[positions[k]] = from_word<T>(words[k]);
  });
}

std::string Tensor::text() const {
  return nested_text(shape_, [&](int64_t position) { return value_text(dtype_, get(position)); });
}

std::vector<void*> data_of(std::vector<Tensor>& tensors) {
  std::vector<void*> pointers(tensors.size());
  for (size_t k = 0; k < tensors.size(); k++) pointers[k] = tensors[k].data();
  return pointers;
}

std::optional<int64_t> first_difference(const Tensor& a, const Tensor& b) {
  if (a.leaves()) {
    for (const auto& [one, other] : {std::pair(a.leaves(), b.leaves()), std::pair(b.leaves(), a.leaves())}) {
      for (const auto& [key, leaf] : one->all()) {
        const auto same = other->all().find(key);
        for (size_t k = 0; k < leaf->size(); k++) {
          if (same == other->all().end() ||
              canonical(a.dtype(), (*leaf)[k]) != canonical(a.dtype(), (*same->second)[k]))
            return one->position_of(key, static_cast<int64_t>(k));
        }
      }
    }
    return std::nullopt;
  }
  if (std::memcmp(a.data(), b.data(), a.bytes()) == 0) return std::nullopt;
  for (int64_t k = 0; k < a.size(); k++) {
    if (canonical(a.dtype(), a.get(k)) != canonical(b.dtype(), b.get(k))) return k;
  }
  return std::nullopt;
}

}  // namespace uir
