// What the harness knows of one program. Each file in kernels/ ends by defining kit_entry.
#pragma once

#include <cuda_runtime.h>
#include <stddef.h>
#include <stdint.h>

struct KitSlot {
  const char* name;
  char kind;  // 'b' for bool, 'f' for a float, and 'i' or 'u' for an integer
  size_t element_bytes;
  size_t elements;
  const char* initial;     // its bytes before the run, or null for seeded data
  size_t piece;            // elements in each hashed piece
  const uint64_t* hashes;  // of the pieces after the run
};

struct KitEntry {
  const char* name;
  const char* reference;  // what gave the hashes
  bool timed;
  double target;       // the most that its time may be over the copy's, or 0
  double peer_target;  // the same over PyTorch's
  size_t slot_count;
  const KitSlot* slots;
  cudaError_t (*run)(void* const* host_slots);
  cudaError_t (*launch)(void* const* device_slots, void* workspace);
  size_t workspace_bytes;
};

// Passes for a pointer to any type.
struct KitPointer {
  void* address;
  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

const KitEntry& kit_entry();
