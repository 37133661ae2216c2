// Many emitted kernels in one C program, compiled with all warnings as errors and run under ASan and UBSan.
#pragma once

#include <string>
#include <vector>

#include "emit_c/emit_c.h"
#include "uir/tensor.h"

namespace uir::testing {

class CBatch {
 public:
  void add(const std::string& title, const Analysis& loops, EmitOptions options,
           const std::vector<Tensor>& inputs, const std::vector<Tensor>& expected);
  size_t size() const { return entries_.size(); }

  // Gives a message for each failure. The compiler "asan" is Clang, with the sanitized build alone.
  std::vector<std::string> run(const std::string& compiler) const;

 private:
  struct Entry {
    std::string title;
    std::vector<Tensor> expected;
  };

  std::vector<Entry> entries_;
  std::string kernels_;
  std::string calls_;
  std::string inputs_;
};

}  // namespace uir::testing
