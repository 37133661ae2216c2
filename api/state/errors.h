// The library throws one kind of exception, and the folders below it have several.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <functional>

#include "uir/v1/program.h"

namespace uir::v1::detail {

inline constexpr Site kNowhere = {"", 0};

template <class... Args>
Error usage_error(Site site, fmt::format_string<Args...> text, Args&&... args) {
  return Error(Diagnostic{"usage", fmt::format(text, std::forward<Args>(args)...), site.file, site.line});
}

// For a catch block: throws what was caught as the library's Error, with the original nested in it.
[[noreturn]] void rethrow_for_library();

template <class Work>
auto for_library(Work work) {
  try {
    return work();
  } catch (const std::runtime_error&) {
    rethrow_for_library();
  }
}

// The reverse, for uirc's own use of the library.
void for_uirc(const std::function<void()>& work);

}  // namespace uir::v1::detail
