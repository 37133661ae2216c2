// Many emitted kernels in one C program, compiled with all warnings as errors and run under ASan and UBSan.
#pragma once

#include <string>
#include <vector>

#include "emit_c/emit_c.h"
#include "tests/random/arrays.h"

namespace uir::testing {

// Sanitizers hide some of what an optimizer gets wrong, so each compiler has a build of each kind.
struct CBuild {
  const char* compiler;
  bool sanitized;
};
inline constexpr std::array<CBuild, 4> kBuilds = {
    {{"clang", false}, {"gcc", true}, {"gcc", false}, {"clang", true}}};

// The program at one choice of sizes.
struct Case {
  SizeChoice sizes;
  CallerArrays arrays;
  std::vector<Tensor> inputs;
  std::vector<Tensor> expected;
};

class CBatch {
 public:
  // Adds a kernel, and a call of it for each case.
  void add(const std::string& title, const Analysis& loops, EmitOptions options,
           const std::vector<Case>& cases);
  size_t size() const { return entries_.size(); }

  // Throws at the first failure.
  void run(CBuild build) const;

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
