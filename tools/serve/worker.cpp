#include "tools/serve/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <optional>

#include "course/sandbox/descriptor.h"
#include "runtime/cache.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir::serve {
namespace {

using sandbox::Descriptor;

#if defined(__SANITIZE_ADDRESS__)
constexpr bool kHasAddressSanitizer = true;
#elif defined(__has_feature)
constexpr bool kHasAddressSanitizer = __has_feature(address_sanitizer);
#else
constexpr bool kHasAddressSanitizer = false;
#endif

constexpr int kExitOutOfMemory = 42;
constexpr int kWatchMilliseconds = 20;
constexpr size_t kStatusDigits = 3;

Reply out_of_memory() {
  return failure(422, fmt::format("not enough memory: the lab allows a request {}", bytes_text(kMostMemory)));
}

// All that it has allocated, touched or not, as RLIMIT_DATA counts it. 0 once it has ended.
size_t allocated_bytes(pid_t process) {
  constexpr int kDataColumn = 6;
  std::ifstream columns(fmt::format("/proc/{}/statm", process));
  size_t pages = 0;
  for (int column = 0; column < kDataColumn; column++) columns >> pages;
  return pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

// It leaves the status and the body in `result`. It never returns, so that none of the parent's buffers or
// destructors act twice.
[[noreturn]] void be_the_worker(const std::function<Reply()>& work, const Descriptor& result, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  std::set_new_handler([] { _exit(kExitOutOfMemory); });
  try {
    Reply reply = work();
    if (reply.body.size() > kLargestReply)
      reply = failure(422, "the answer would be larger than " + bytes_text(kLargestReply));
    result.replace(std::to_string(reply.status) + reply.body);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

// Waits until the pipe `alive` closes, which it does when the worker ends. Otherwise says why to stop it.
std::optional<Reply> watch_worker(pid_t worker, int alive, int seconds, int client) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (std::chrono::steady_clock::now() < deadline) {
    std::array<pollfd, 2> events = {{{alive, POLLIN, 0}, {client, POLLRDHUP, 0}}};
    poll(events.data(), events.size(), kWatchMilliseconds);
    if (events[0].revents != 0) return std::nullopt;
    if (events[1].revents != 0) return failure(400, "the request was abandoned");
    if (kHasAddressSanitizer && allocated_bytes(worker) > allocated_bytes(getpid()) + kMostMemory)
      return out_of_memory();
  }
  return failure(422, fmt::format("stopped after {}, which is all that the lab allows this request",
                                  counted(seconds, "second")));
}

}  // namespace

void limit_memory() {
  // The sanitizer cannot run under such a limit, so watch_worker stands in for it.
  if (kHasAddressSanitizer) return;
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, kMostMemory);
  setrlimit(RLIMIT_DATA, &limit);
}

Reply reply_from_worker(const std::function<Reply()>& work, int seconds, int client) {
  const TemporaryFolder scratch;  // a worker that is killed cannot clear up after itself
  const Descriptor result = Descriptor::in_memory();
  std::array<int, 2> alive{};
  if (pipe2(alive.data(), O_CLOEXEC) != 0) throw fault("cannot make a pipe: {}", std::strerror(errno));
  const pid_t parent = getpid();
  const pid_t worker = fork();
  if (worker == 0) {
    setenv("TMPDIR", (scratch / "").c_str(), 1);
    be_the_worker(work, result, parent);
  }
  const int code = errno;
  close(alive[1]);
  const Descriptor ended(alive[0], "pipe");
  if (worker < 0) throw fault("cannot start a process: {}", std::strerror(code));
  setpgid(worker, worker);  // here too, since either process may run first

  const std::optional<Reply> stopped = watch_worker(worker, ended.number(), seconds, client);
  kill(-worker, SIGKILL);  // with any compiler that it has started
  int status = 0;
  while (waitpid(worker, &status, 0) < 0 && errno == EINTR) continue;
  if (stopped) return *stopped;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kExitOutOfMemory) return out_of_memory();
  if (status != 0) {
    throw fault("uirc crashed on this request, with {} {}", WIFEXITED(status) ? "exit status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
  }
  const std::string text = result.read(kStatusDigits + kLargestReply);
  return {std::stoi(text.substr(0, kStatusDigits)), text.substr(kStatusDigits)};
}

}  // namespace uir::serve
