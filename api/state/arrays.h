// The checks that stand between the caller's arrays and the compiled code.
#pragma once

#include "api/state/state.h"
#include "uir/v1/kernel.h"

namespace uir::v1::detail {

template <class... Args>
Error bad_launch(fmt::format_string<Args...> text, Args&&... args) {
  return usage_error(kNowhere, text, std::forward<Args>(args)...);
}

// As runtime/call.h describes them. `stored` is by slot.
std::vector<void*> checked_arguments(const Analysis& program, const std::vector<bool>& stored,
                                     std::span<const Array> arrays,
                                     const std::map<std::string, int32_t>& sizes, bool on_gpu);

}  // namespace uir::v1::detail
