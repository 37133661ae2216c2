#include "lab/worker.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "course/sandbox/descriptor.h"
#include "lab/dispatch.h"
#include "lab/routes/routes.h"
#include "runtime/cache.h"
#include "system/child.h"
#include "text/strings.h"
#include "uir/error.h"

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

constexpr int kWatchMilliseconds = 20;
constexpr size_t kStatusDigits = 3;

// All that it has allocated, touched or not, as RLIMIT_DATA counts it. 0 once it has ended.
size_t allocated_bytes(pid_t process) {
  constexpr int kDataColumn = 6;
  std::ifstream columns(fmt::format("/proc/{}/statm", process));
  size_t pages = 0;
  for (int column = 0; column < kDataColumn; column++) columns >> pages;
  return pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

// Waits until the worker ends, or else says why to stop it.
std::optional<Reply> watch_worker(const WatchedCopy& worker, int seconds, int client) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (std::chrono::steady_clock::now() < deadline) {
    std::array<pollfd, 2> events = {{{worker.ended(), POLLIN, 0}, {client, POLLRDHUP, 0}}};
    poll(events.data(), events.size(), kWatchMilliseconds);
    if (events[0].revents != 0) return std::nullopt;
    if (events[1].revents != 0) return failure(400, "the request was abandoned");
    if (kHasAddressSanitizer && allocated_bytes(worker.process()) > allocated_bytes(getpid()) + kMostMemory)
      return out_of_memory();
  }
  return failure(
      422, fmt::format("stopped after {}, which is all that the lab allows this request; try smaller sizes",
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

Reply reply_from_worker(const std::string& name, const std::string& body, int client) {
  const Route& route = *route_named(kRoutes, name);
  const TemporaryFolder scratch;  // a worker that is killed cannot clear up after itself
  const Descriptor result = Descriptor::in_memory();
  const WatchedCopy worker([&](int /*alive*/) {
    scratch.hold_later_ones();
    setpgid(0, 0);
    const Reply reply = call_route(route, body);
    result.replace(std::to_string(reply.status) + reply.body);
  });
  setpgid(worker.process(), worker.process());  // here too, since either process may run first

  const std::optional<Reply> stopped = watch_worker(worker, route.seconds, route.must_finish ? -1 : client);
  kill(-worker.process(), SIGKILL);  // with any compiler that it has started
  const int status = wait_for(worker.process());
  if (stopped) return *stopped;
  if (WatchedCopy::ran_out_of_memory(status)) return out_of_memory();
  if (status != 0) throw fault("uirc crashed on this request, with {}", ending_text(status));
  const std::string text = result.read(kStatusDigits + kLargestReply);
  return {std::stoi(text.substr(0, kStatusDigits)), text.substr(kStatusDigits)};
}

}  // namespace uir::serve
