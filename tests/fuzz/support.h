// What the targets share: telling a refusal from a fault, and giving bytes to a reader that wants a file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/fuzz/targets.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/tensor.h"

namespace uir::fuzz {

// What the reader gives, or nothing if it refuses the input as it should.
template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    if (error.cause() == Error::Cause::Fault) throw;
    require(error.what() == printable(error.what()), "a refusal is one line that is harmless in a terminal");
    return std::nullopt;
  }
}

// The same for a reader whose refusals are made printable only as they are shown.
template <class Read>
auto if_accepted(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    if (error.cause() == Error::Cause::Fault) throw;
    return std::nullopt;
  }
}

inline bool are_same(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && !first_difference(a, b);
}

// An input that stands for several files has a line of ---- between them. Those that it lacks are empty.
std::vector<std::string> parts_of(const std::string& bytes, size_t count);

// Whether TOML has a path that could lead to a file of this machine. Such an input is not tried.
inline bool names_an_outer_path(const std::string& text) {
  for (const char* sign : {"\"/", "'/", "\n/", "..", "\\u002", "\\U", "\\\n"}) {
    if (text.find(sign) != std::string::npos) return true;
  }
  return false;
}

// A path in a temporary folder, which lasts as long as the process.
std::string scratch_path(const std::string& name);

// Writes it there, and gives its path.
std::string scratch_file(const std::string& name, const std::string& bytes);

}  // namespace uir::fuzz
