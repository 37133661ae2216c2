// What a Kernel's launch costs. Each kernel only adds up one number from each of its inputs, so the whole
// time of a call is an upper bound on what the launch adds to a kernel.
#include <uir/uir.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <tuple>

using namespace uir;

namespace {

// The median of 101 batches, in CPU time, which other processes disturb the least.
template <class Call>
double nanoseconds_for(const Call& call) {
  constexpr int kCalls = 10000;
  std::array<double, 101> batches{};
  for (double& batch : batches) {
    const std::clock_t start = std::clock();
    for (int k = 0; k < kCalls; k++) call();
    batch = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC * 1e9 / kCalls;
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

Program sum_of(size_t inputs) {
  Builder b;
  Value<float> sum = b.constant(0.0F);
  for (size_t k = 0; k < inputs; k++) sum = sum + b.param<float>(std::to_string(k), {4})[0].load();
  b.param<float>("sum", {4})[0].store(sum);
  return b.finish();
}

template <size_t kParams>
void print_row() {
  const Kernel kernel(sum_of(kParams - 1));
  std::array<std::vector<float>, kParams> vectors;
  vectors.fill({1, 1, 1, 1});
  const std::vector<Array> arrays(vectors.begin(), vectors.end());
  const double called = nanoseconds_for([&] { std::apply(kernel, vectors); });
  const double launched = nanoseconds_for([&] { kernel.launch(arrays); });
  if (vectors.back()[0] != kParams - 1) throw std::runtime_error("the kernel's sum is wrong");
  std::printf("| %zu | %.0f | %.0f |\n", kParams, called, launched);
}

}  // namespace

int main() try {
  std::puts("| params | ns for `kernel(x, ...)` | ns for `launch`, with the `Array`s made beforehand |");
  std::puts("| ---: | ---: | ---: |");
  print_row<1>();
  print_row<3>();
  print_row<8>();
  print_row<16>();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
