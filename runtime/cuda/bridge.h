// uirc does not link with CUDA. It appends a few C functions to the emitted file instead, and reaches the
// CUDA runtime through them once nvcc has made a library of both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/library.h"

namespace uir {

// The appended functions. Each int that they return is a cudaError_t.
struct CudaBridge {
  enum Direction : uint8_t { ToDevice = 1, ToHost = 2, OnDevice = 3 };  // as in cudaMemcpyKind
  static constexpr int kOutOfMemory = 2;

  int (*run)(void* const* host_slots);
  int (*launch)(void* const* device_slots, void* stream);
  int (*allocate)(void** pointer, size_t bytes);
  int (*release)(void* pointer);
  int (*copy)(void* to, const void* from, size_t bytes, int direction);

  // The time between two events, with enqueue(work) between them. If `primed`, the work is first enqueued
  // once more, so that the GPU does not stand waiting for the host inside the timed span.
  int (*time)(int (*enqueue)(const void*), const void* work, int primed, float* milliseconds);
  const char* (*error_text)(int status);

  // `source` defines `kernel` and its launchers, which take so many words. The free sizes are a run of those.
  static std::string appended_to(const std::string& source, size_t words, size_t first_size, size_t sizes);

  static CudaBridge of(const Library& library);
};

}  // namespace uir
