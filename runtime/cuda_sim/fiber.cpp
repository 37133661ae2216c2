#include "runtime/cuda_sim/fiber.h"

#include <utility>

// These exist only under AddressSanitizer, which has to be told whose stack is in use.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier)
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_stack, size_t* old_bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);
// NOLINTEND(bugprone-reserved-identifier)
}

#ifdef UIRC_OWN_FIBER_SWITCH
// Pushes the registers that a call must preserve, changes stacks, and pops the other side's.
extern "C" void uir_switch_stacks(void** from, void** to);
asm(R"(
  .pushsection .text
  .globl uir_switch_stacks
  .hidden uir_switch_stacks
  .type uir_switch_stacks, @function
uir_switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov (%rsi), %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");
#else
#define uir_switch_stacks swapcontext
#endif

namespace uir::sim {
namespace {

// A GPU gives a thread at most 512 KiB, and unoptimized code needs more.
constexpr size_t kStackBytes = 2 << 20;

thread_local Fiber* resumed_fiber = nullptr;

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)), stack_(kStackBytes, Mapping::kPage) {
#ifdef UIRC_OWN_FIBER_SWITCH
  // Six registers, where the first switch returns to, and a null return address that ends a backtrace.
  void** top = reinterpret_cast<void**>(stack_.data() + kStackBytes);
  top[-2] = reinterpret_cast<void*>(&start);
  own_ = top - 8;
#else
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_.data();
  own_.uc_stack.ss_size = kStackBytes;
  makecontext(&own_, &start, 0);
#endif
}

Fiber::~Fiber() {
  if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(stack_.data(), kStackBytes);
}

void Fiber::start() {
  Fiber& fiber = *resumed_fiber;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(nullptr, &fiber.caller_stack_, &fiber.caller_stack_bytes_);
  for (;;) {
    try {
      fiber.body_();
    } catch (...) {
      fiber.thrown_ = std::current_exception();
    }
    fiber.ended_ = true;
    fiber.pause();
  }
}

bool Fiber::resume() {
  resumed_fiber = this;
  ended_ = false;
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&saved, stack_.data(), kStackBytes);
  uir_switch_stacks(&caller_, &own_);
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  return ended_;
}

void Fiber::pause() {
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&saved, caller_stack_, caller_stack_bytes_);
  uir_switch_stacks(&own_, &caller_);
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(saved, &caller_stack_, &caller_stack_bytes_);
}

}  // namespace uir::sim
