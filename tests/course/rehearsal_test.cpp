#include "course/judges/rehearsal.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <atomic>
#include <new>
#include <stdexcept>

#include "uir/error.h"

namespace uir::test {
namespace {

TEST_CASE("a rehearsal that ends or throws ran out of nothing, and changes nothing here") {
  int runs = 0;
  CHECK(rehearse([&] { runs++; }).empty());
  CHECK(rehearse([] { throw std::runtime_error("refused"); }).empty());
  CHECK(runs == 0);
}

TEST_CASE("a rehearsal that never ends runs out of time") {
  const auto spin = [] {
    for (std::atomic<bool> stop = false; !stop;) continue;
  };
  CHECK(rehearse(spin, {.seconds = 1}) == "1 second");
}

TEST_CASE("a rehearsal that dies is a fault") {
  CHECK_THROWS_AS(rehearse([] { _exit(7); }), Error);
}

// AddressSanitizer has an allocator of its own, which never calls the new-handler.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UIR_TEST_SANITIZED
#endif
#endif
#if !defined(__SANITIZE_ADDRESS__) && !defined(UIR_TEST_SANITIZED)
TEST_CASE("a rehearsal may take as much memory as its limit, and no more") {
  const auto allocate = [] { ::operator delete(::operator new (size_t{256} << 20)); };
  CHECK(rehearse(allocate).empty());
  CHECK(rehearse(allocate, {.memory_bytes = size_t{64} << 20}).ends_with(" MiB of memory"));
}
#endif

}  // namespace
}  // namespace uir::test
