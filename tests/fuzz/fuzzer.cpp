// libFuzzer's entry points. Usage: fuzzer --target=NAME [libFuzzer's flags] [FOLDER or FILE...]
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.h"

namespace {

uir::fuzz::Target chosen_target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer fixes these

// libFuzzer ignores a flag that has two dashes.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  constexpr std::string_view kFlag = "--target=";
  if (*count < 2 || !std::string_view((*words)[1]).starts_with(kFlag)) {
    std::fputs("Usage: fuzzer --target=NAME [FLAG...] [FOLDER or FILE...]\n", stderr);
    std::exit(2);
  }
  chosen_target = uir::fuzz::target_named((*words)[1] + kFlag.size());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  chosen_target({bytes, bytes + size});
  return 0;
}

// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
