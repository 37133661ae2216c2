// The checks that stand between the caller's arrays and the compiled code.
#pragma once

#include <mutex>

#include "api/state/state.h"
#include "runtime/call.h"
#include "uir/v1/kernel.h"

namespace uir::v1::detail {

template <class... Args>
Error bad_launch(fmt::format_string<Args...> text, Args&&... args) {
  return usage_error(kNowhere, text, std::forward<Args>(args)...);
}

// What follows from the arrays' dtypes, shapes and strides. It holds for any call whose arrays have the same.
class CallPlan {
 public:
  struct Slot {
    std::string name;
    uir::DType dtype;
    bool stored;
    ArrayLayout layout;                // the array's own
    std::pair<int64_t, int64_t> span;  // of that layout
    std::optional<size_t> misfit;      // an axis whose stride the param does not allow
    std::optional<Tensor> sparse;      // with the blocks of a sparse param
  };

  // `stored` is by slot. Where an array has a misfit, the call's numbers are for a dense copy of it.
  CallPlan(const Analysis& program, const std::vector<bool>& stored, std::span<const Array> arrays,
           const std::map<std::string, int32_t>& sizes, bool on_gpu);

  const std::vector<Slot>& slots() const { return slots_; }
  const CallNumbers& numbers() const { return numbers_; }

  void check_addresses(std::span<void* const> addresses) const;

 private:
  std::vector<Slot> slots_;
  CallNumbers numbers_;
};

// A kernel is mostly called on arrays like the last ones, so this keeps their plan. Threads may share it.
class LastPlan {
 public:
  // As runtime/call.h describes them. No array may have a misfit.
  std::vector<void*> checked_arguments(const Analysis& program, const std::vector<bool>& stored,
                                       std::span<const Array> arrays,
                                       const std::map<std::string, int32_t>& sizes, bool on_gpu);

 private:
  std::mutex mutex_;
  std::optional<CallPlan> plan_;
  std::vector<Array> arrays_;
  std::map<std::string, int32_t> sizes_;
};

}  // namespace uir::v1::detail
