/* A GPU for the simulator's header that needs no uirc. It runs kernels, checks nothing, and keeps a made-up
   clock, so that tests know what each time must be: 2 ms a launch, and for each byte 1/1024 ms within the
   device and 1/16 ms to or from the host. With MOCK_ERROR set, each launch leaves that error. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "../../../simulator/embedded/link.h"

enum { MOST_THREADS = 1024, STACK_BYTES = 1 << 17 };

double mock_clock_ms;
int mock_error;
struct UirSimLink uir_sim;

#include "../../../simulator/embedded/instructions.h"

static _Alignas(16) char shared[256 << 10];
void* uir_sim_shared = shared;

static const struct UirSimLaunch* running;
static ucontext_t scheduler, threads[MOST_THREADS];
static char stacks[MOST_THREADS][STACK_BYTES];
static enum { READY, AT_BARRIER, DONE } states[MOST_THREADS];
static struct UirSimOffer offers[MOST_THREADS], settled[MOST_THREADS];

bool mock_has_gpu(void) { return getenv("MOCK_GPU") != NULL; }

/* Not swapcontext, which draws a warning from AddressSanitizer. */
static void switch_to(ucontext_t* from, const ucontext_t* to) {
  volatile bool back = false;
  getcontext(from);
  if (back) return;
  back = true;
  setcontext(to);
}

static void barrier(const void* code) {
  (void)code;
  states[uir_sim.thread_index.x] = AT_BARRIER;
  switch_to(&threads[uir_sim.thread_index.x], &scheduler);
}

static const struct UirSimOffer* exchange(unsigned mask, unsigned sources, struct UirSimOffer offer, const void* code) {
  (void)mask, (void)sources, (void)code;
  offers[uir_sim.thread_index.x] = offer;
  switch_to(&threads[uir_sim.thread_index.x], &scheduler);
  return settled + uir_sim.thread_index.x / 32 * 32;
}

static void run_thread(void) {
  running->run_thread(running->arguments);
  states[uir_sim.thread_index.x] = DONE;
}

/* Gives whether there was any. */
static bool run_ready_threads(unsigned count) {
  bool has_run = false;
  for (unsigned k = 0; k < count; k++) {
    if (states[k] != READY) continue;
    has_run = true;
    uir_sim.thread_index.x = k;
    switch_to(&scheduler, &threads[k]);
  }
  memcpy(settled, offers, count * sizeof *offers);
  return has_run;
}

static void run_block(unsigned count) {
  for (unsigned k = 0; k < count; k++) {
    getcontext(&threads[k]);
    threads[k].uc_stack = (stack_t){.ss_sp = stacks[k], .ss_size = STACK_BYTES};
    threads[k].uc_link = &scheduler;
    makecontext(&threads[k], run_thread, 0);
  }
  do {
    memset(states, READY, sizeof states);
    while (run_ready_threads(count)) {
    }
  } while (states[0] == AT_BARRIER);
}

static void launch(const struct UirSimLaunch* launch) {
  running = launch;
  uir_sim.grid_size = launch->grid;
  uir_sim.block_size = launch->block;
  for (uir_sim.block_index.x = 0; uir_sim.block_index.x < launch->grid.x; uir_sim.block_index.x++)
    run_block(launch->block.x);
  mock_clock_ms += 2;
  if (getenv("MOCK_ERROR")) mock_error = atoi(getenv("MOCK_ERROR"));
}

static void copy(void* to, const void* from, size_t bytes, int direction) {
  memcpy(to, from, bytes);
  mock_clock_ms += bytes / (direction == (UIR_SIM_TO_DEVICE | UIR_SIM_FROM_DEVICE) ? 1024.0 : 16.0);
}

static void* allocate(size_t bytes) { return memset(aligned_alloc(256, (bytes | 255) + 1), 0xcd, bytes); }
static void fill(void* to, int byte, size_t bytes) { memset(to, byte, bytes); }
static void ignore(const void* at, size_t bytes, int kind, const void* code) { (void)at, (void)bytes, (void)kind, (void)code; }
static void allow_shared(const void* kernel, int bytes) { (void)kernel, (void)bytes; }

struct UirSimLink uir_sim = {.access = ignore, .barrier = barrier, .exchange = exchange, .launch = launch,
                             .allow_shared = allow_shared,
                             .allocate = allocate,
                             .release = free,
                             .copy = copy,
                             .fill = fill};
