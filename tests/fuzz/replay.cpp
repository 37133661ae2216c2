// Gives a target each of its kept inputs, with no libFuzzer. Usage: fuzz_replay tests/fuzz/inputs/NAME
#include <sys/resource.h>

#include <filesystem>
#include <iostream>

#include "system/io.h"
#include "tests/fuzz/targets.h"

int main(int count, char** words) try {
  uir::fuzz::require(count == 2, "one folder is given");
  const std::filesystem::path folder = words[1];
  const uir::fuzz::Target target = uir::fuzz::target_named(folder.filename().string());
  for (const std::filesystem::directory_entry& input : std::filesystem::directory_iterator(folder)) {
    std::cerr << input.path().string() << '\n';
    target(uir::read_file(input.path(), size_t{1} << 20));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  uir::fuzz::require(usage.ru_maxrss < 900 << 10, "small inputs take less than 900 MiB");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
