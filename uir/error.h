// Failures that end an operation. Faults in a program's text are not exceptions: see diagnostic.h.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace uir {

class Error : public std::runtime_error {
 public:
  enum class Cause {
    Limit,  // a legal program ran past its step budget, or the machine's memory
    Input,  // wrong usage, or a file that cannot be read or written
    Fault,  // a bug in uirc, or a failure of a tool that it calls
  };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <class... Args>
Error limit_error(fmt::format_string<Args...> text, Args&&... args) {
  return {Error::Cause::Limit, fmt::format(text, std::forward<Args>(args)...)};
}

template <class... Args>
Error input_error(fmt::format_string<Args...> text, Args&&... args) {
  return {Error::Cause::Input, fmt::format(text, std::forward<Args>(args)...)};
}

template <class... Args>
Error fault(fmt::format_string<Args...> text, Args&&... args) {
  return {Error::Cause::Fault, fmt::format(text, std::forward<Args>(args)...)};
}

}  // namespace uir
