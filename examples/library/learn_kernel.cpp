// Learns the 3x3 kernel of a convolution by gradient descent, from a picture and its filtered copy.
#include <uir/uir.h>

#include <cstdio>
#include <random>

using namespace uir;
using Floats = std::vector<float>;

constexpr int kSide = 34;
constexpr int kInner = kSide - 2;

// The mean square of the differences between the target and the picture convolved with k.
Program mean_square_error() {
  Builder b;
  const Value<float> picture = b.param<float>("picture", {kSide, kSide}).load();
  const Value<float> k = b.param<float>("k", {3, 3}).load();
  const Value<float> target = b.param<float>("target", {kInner, kInner}).load();
  const Value<float> miss = (picture.window({3, 3}) * k).reduce("add", {2, 3}) - target;
  b.param<float>("loss").store((miss * miss).reduce("add", {0, 1}) / (kInner * kInner));
  return b.finish();
}

// What is to be learned: Sobel's filter, in plain C++.
Floats sobel(const Floats& picture) {
  Floats edges;
  for (int y = 0; y < kInner; y++) {
    for (int x = 0; x < kInner; x++) {
      const auto slope = [&](int row) { return picture[row * kSide + x + 2] - picture[row * kSide + x]; };
      edges.push_back(slope(y) + 2 * slope(y + 1) + slope(y + 2));
    }
  }
  return edges;
}

int main() try {
  const Config config{.optimize = true};
  Program program = mean_square_error();
  const Kernel forward(program, config);
  Analyses analyses(program);
  gradient(program, config, analyses, {"k"});  // adds the params d_loss and d_k
  const Kernel backward(program, config);

  std::mt19937 random(1);
  Floats picture(size_t{kSide} * kSide);
  for (float& pixel : picture) pixel = std::uniform_real_distribution<float>(-1, 1)(random);
  const Floats target = sobel(picture), d_loss = {1};

  constexpr float kRate = 0.5;
  Floats k(9), d_k(9), loss(1);
  for (int step = 0; step <= 40; step++) {
    forward(picture, k, target, loss);
    if (step % 10 == 0) std::printf("step %2d: loss %.2e\n", step, loss[0]);
    backward(picture, k, target, loss, d_loss, d_k);
    for (size_t tap = 0; tap < k.size(); tap++) k[tap] -= kRate * d_k[tap];
  }
  for (size_t tap = 0; tap < k.size(); tap++) std::printf("%8.4f%s", k[tap], tap % 3 == 2 ? "\n" : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
