// A simulated .cu is compiled with -fsanitize=thread, which puts a call before each load and store. It is
// linked with these functions in place of the sanitizer's, and they tell the simulator.
#include <math.h>  // before anything is hidden
#include <string.h>

#include "link.h"

struct UirSimLink uir_sim;
void* uir_sim_shared;

#ifdef __clang__
int uir_sim_built_by_clang;  // which takes other flags than gcc
#endif

#pragma GCC visibility push(hidden)

#include "instructions.h"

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

// A thread's own arrays are on its stack, where only their types say how long they are.
void __ubsan_handle_out_of_bounds(void* array, ptrdiff_t index) {
  (void)array;
  uir_sim.bad_index(index, __builtin_return_address(0));
}

#pragma GCC visibility pop
