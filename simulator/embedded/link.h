// What a simulated .cu and the simulator know of each other. This is C, and both sides include it.
#pragma once

#include <stddef.h>

// The bits of an access's kind. A bytewise one, such as a call of memcpy makes, needs no alignment.
enum { UIR_SIM_LOAD = 0, UIR_SIM_STORE = 1, UIR_SIM_BYTEWISE = 2, UIR_SIM_ATOMIC = 4 };

enum UirSimAtomic {
  UIR_SIM_PEEK,
  UIR_SIM_CAS,
  UIR_SIM_EXCH,
  UIR_SIM_ADD,
  UIR_SIM_AND,
  UIR_SIM_OR,
  UIR_SIM_MIN,
  UIR_SIM_MAX
};

// The same numbers as cudaMemcpyKind's: one bit for each end that is on the device.
enum { UIR_SIM_TO_DEVICE = 1, UIR_SIM_FROM_DEVICE = 2, UIR_SIM_EITHER_WAY = 4 };

// What a lane gives to an instruction that a warp runs together.
struct UirSimOffer {
  unsigned words[6];
};

enum UirSimElement { UIR_SIM_s8, UIR_SIM_u8, UIR_SIM_f16, UIR_SIM_bf16 };

struct UirSimIndex {
  unsigned x, y, z;
};

struct UirSimLaunch {
  const void* kernel;
  struct UirSimIndex grid, block;
  size_t shared_bytes;
  void (*run_thread)(const void* arguments);
  const void* arguments;
  size_t argument_bytes;
};

struct UirSimLink {
  // What the running thread sees.
  struct UirSimIndex thread_index, block_index, block_size, grid_size;

  // `code` is an address in the statement that makes the call.
  void (*access)(const void* address, size_t bytes, int kind, const void* code);
  void (*barrier)(const void* code);

  // Waits for the lanes in `mask`, and gives all lanes' offers. Those in `sources` will be read.
  const struct UirSimOffer* (*exchange)(unsigned mask, unsigned sources, struct UirSimOffer offer,
                                        const void* code);
  void (*bad_index)(ptrdiff_t index, const void* code);

  void (*launch)(const struct UirSimLaunch* launch);
  void (*allow_shared)(const void* kernel, int bytes);
  void* (*allocate)(size_t bytes);
  void (*release)(void* address);
  void (*copy)(void* to, const void* from, size_t bytes, int direction);
  void (*fill)(void* to, int byte, size_t bytes);
};
