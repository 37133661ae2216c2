// A simulated .cu is compiled with -fsanitize=thread, which puts a call before each load and store. It is
// linked with these functions in place of the sanitizer's, and they tell the simulator.
#include <string.h>

#include "link.h"

struct UirSimLink uir_sim;
void* uir_sim_shared;

#ifdef __clang__
int uir_sim_built_by_clang;  // which takes other flags than gcc
#endif

#pragma GCC visibility push(hidden)

#define TELL(address, bytes, kind) uir_sim.access(address, bytes, kind, __builtin_return_address(0))
#define HOOKS(prefix, bytes)                                                      \
  void prefix##read##bytes(void* address) { TELL(address, bytes, UIR_SIM_LOAD); } \
  void prefix##write##bytes(void* address) { TELL(address, bytes, UIR_SIM_STORE); }

HOOKS(__tsan_, 1)
HOOKS(__tsan_, 2)
HOOKS(__tsan_, 4)
HOOKS(__tsan_, 8)
HOOKS(__tsan_, 16)
HOOKS(__tsan_unaligned_, 2)
HOOKS(__tsan_unaligned_, 4)
HOOKS(__tsan_unaligned_, 8)
HOOKS(__tsan_unaligned_, 16)

void __tsan_init(void) {}
void __tsan_read_range(void* address, size_t bytes) { TELL(address, bytes, UIR_SIM_LOAD); }
void __tsan_write_range(void* address, size_t bytes) { TELL(address, bytes, UIR_SIM_STORE); }

// Clang copies and clears a struct by a call, whose name depends on its version.
#define COPY(name, kind)                                 \
  void* name(void* to, const void* from, size_t bytes) { \
    TELL(from, bytes, UIR_SIM_LOAD | (kind));            \
    TELL(to, bytes, UIR_SIM_STORE | (kind));             \
    return memmove(to, from, bytes);                     \
  }
#define FILL(name, kind)                         \
  void* name(void* to, int byte, size_t bytes) { \
    TELL(to, bytes, UIR_SIM_STORE | (kind));     \
    return __real_memset(to, byte, bytes);       \
  }

#pragma GCC visibility pop
void* __real_memset(void* to, int byte, size_t bytes);
#pragma GCC visibility push(hidden)

COPY(__wrap_memcpy, 0)
COPY(__tsan_memcpy, 0)
COPY(uir_sim_memcpy, UIR_SIM_BYTEWISE)
FILL(__wrap_memset, 0)
FILL(__tsan_memset, 0)
FILL(uir_sim_memset, UIR_SIM_BYTEWISE)

// A GPU changes a byte by a compare-and-swap of the four around it. So that counts as a store only to the bytes
// that it changes. `flip` is the sign bit of a signed type.
unsigned long long uir_sim_atomic(void* address, size_t bytes, enum UirSimAtomic op, unsigned long long value,
                                  unsigned long long expected, unsigned long long flip) {
  const int may_leave_bytes = op == UIR_SIM_PEEK || op == UIR_SIM_CAS;
  TELL(address, may_leave_bytes && (size_t)address % bytes == 0 ? 1 : bytes, UIR_SIM_ATOMIC | (may_leave_bytes ? UIR_SIM_LOAD : UIR_SIM_STORE));
  const unsigned long long old = bytes == 4 ? *(unsigned*)address : *(unsigned long long*)address;
  const int is_less = (value ^ flip) < (old ^ flip);
  const unsigned long long results[] = {old, old == expected ? value : old, value, old + value, old & value, old | value,
                                        is_less ? value : old, is_less ? old : value};
  for (size_t byte = 0; may_leave_bytes && byte < bytes; byte++) {
    if (((old ^ results[op]) >> 8 * byte & 255) != 0) TELL((char*)address + byte, 1, UIR_SIM_ATOMIC | UIR_SIM_STORE);
  }
  if (bytes == 4) *(unsigned*)address = (unsigned)results[op];
  if (bytes == 8) *(unsigned long long*)address = results[op];
  return old;
}

void __syncthreads(void) { uir_sim.barrier(__builtin_return_address(0)); }

// A thread's own arrays are on its stack, where only their types say how long they are.
void __ubsan_handle_out_of_bounds(void* array, ptrdiff_t index) {
  (void)array;
  uir_sim.bad_index(index, __builtin_return_address(0));
}

#pragma GCC visibility pop
