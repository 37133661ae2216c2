// Builds a convolution with zeros beyond both ends of x, compiles it, and runs it on three vectors.
#include <uir/uir.h>

#include <iostream>

using namespace uir;

Program padded_convolution(int n) {
  Builder b;
  const View<float> x = b.param<float>("x", {n});
  const View<float> w = b.param<float>("w", {3});
  const View<float> y = b.param<float>("y", {n});
  {
    const Loop i(b, n);
    y[i].store(0);
    const Loop k(b, 3);
    const Value<int32_t> j = i + k - 1;
    y[i] += where(j >= 0 && j < n, x[clamp(j, 0, n - 1)].load(), 0) * w[k].load();
  }
  return b.finish();
}

int main() try {
  const Kernel convolve(padded_convolution(4), {.optimize = true});
  const std::vector<float> x = {1, 2, 3, 4}, w = {1, 10, 100};
  std::vector<float> y(4);
  convolve(x, w, y);
  for (const float value : y) std::cout << value << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
