#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "support.h"

namespace api_test {

TEST_CASE("a Kernel leaves signals to its host, and no temporary file, even past a limit on a file's size") {
  std::string folder = std::filesystem::temp_directory_path() / "api-faults-XXXXXX";
  REQUIRE(mkdtemp(folder.data()) != nullptr);
  const std::string usual_folder = std::filesystem::temp_directory_path();
  setenv("TMPDIR", folder.c_str(), 1);
  const auto signals = [] {
    std::vector<std::pair<uintptr_t, int>> states;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (int signal = 1; signal <= SIGSYS; signal++) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      states.emplace_back(reinterpret_cast<uintptr_t>(action.sa_handler), sigismember(&blocked, signal));
    }
    return states;
  };
  const auto before = signals();

  for (const Backend backend : {Backend::C, Backend::CudaSim}) {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tiny{16, usual.rlim_max};
    const Program program = padded_convolution(4);
    setrlimit(RLIMIT_FSIZE, &tiny);
    const Error error = error_of([&] { const Kernel refused(program, {.backend = backend}); });
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(says(error, "too large"));

    const Kernel kernel(program, {.backend = backend});
    Floats y(4);
    kernel(Floats{1, 2, 3, 4}, Floats{1, 10, 100}, y);
    CHECK(y == Floats{210, 321, 432, 43});
    CHECK(signals() == before);
  }
  setenv("TMPDIR", usual_folder.c_str(), 1);
  std::error_code not_empty;
  CHECK(std::filesystem::remove(folder, not_empty));
}

}  // namespace api_test
