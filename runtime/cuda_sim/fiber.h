// A function with a stack of its own, which can pause and be resumed. A simulated thread runs on one, so that
// it can wait at a barrier in the middle of any call.
#pragma once

#include <exception>
#include <functional>

#include "runtime/cuda_sim/mapping.h"

// swapcontext makes a system call at each switch, so x86-64 has a switch of its own.
#if defined(__x86_64__) && !defined(UIRC_PORTABLE_FIBERS)
#define UIRC_OWN_FIBER_SWITCH
#else
#include <ucontext.h>
#endif

namespace uir::sim {

class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();  // a paused body is dropped without being unwound

  // Runs the body from where it paused, or else from its start. True if it reached its end. Throws what it
  // throws.
  bool resume();

  // Called by the body, to go back to the caller of resume().
  void pause();

  Span stack() const { return stack_.span(); }

 private:
#ifdef UIRC_OWN_FIBER_SWITCH
  using Context = void*;  // a stack pointer, with the registers saved above it
#else
  using Context = ucontext_t;
#endif

  [[noreturn]] static void start();

  std::function<void()> body_;
  Mapping stack_;
  Context own_{};
  Context caller_{};
  bool ended_ = false;
  std::exception_ptr thrown_;

  // For AddressSanitizer.
  const void* caller_stack_ = nullptr;
  size_t caller_stack_bytes_ = 0;
};

}  // namespace uir::sim
