// Thrown by a rewrite that would change the result, or that cannot be done where it was asked for.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace uir {

struct Refusal : std::runtime_error {
  explicit Refusal(const std::string& reason, std::vector<std::string> notes = {})
      : std::runtime_error(reason), notes(std::move(notes)) {}

  std::vector<std::string> notes;
};

template <class... Args>
Refusal refusal(fmt::format_string<Args...> text, Args&&... args) {
  return Refusal(fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace uir
