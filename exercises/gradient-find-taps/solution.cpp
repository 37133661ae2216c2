#include <uir/uir.h>

#include <cstdio>

using namespace uir;

int main() {
  const std::vector<float> x = {2, -1, 3, 0, -2, 1, 1, -3, 2, 0, -1, 3, -2, -2, 1, 0};
  const std::vector<float> t = {24, -29, 21, 26, -23, 10, 33, -25, 28, 6, -31, 35, 13};
  Builder b;
  const Value<float> signal = b.param<float>("x", {16}).load();
  const Value<float> taps = b.param<float>("w", {4}).load();
  const Value<float> offset = b.param<float>("bias").load();
  const Value<float> target = b.param<float>("t", {13}).load();
  const Value<float> miss = (signal.window({4}) * taps).reduce("add", {1}) + offset - target;
  b.param<float>("loss").store((miss * miss).reduce("add", {0}));

  Program program = b.finish();
  Analyses analyses(program);
  gradient(program, {}, analyses, {"w", "bias"});
  const Kernel slope(program);

  std::vector<float> w(4), d_w(4), bias(1), d_bias(1), loss(1), d_loss = {1};
  const float rate = 0.005;
  for (int step = 0; step < 2000; step++) {
    slope(x, w, bias, t, loss, d_loss, d_w, d_bias);
    for (int k = 0; k < 4; k++) w[k] -= rate * d_w[k];
    bias[0] -= rate * d_bias[0];
  }
  std::printf("w = [%.2f, %.2f, %.2f, %.2f]\nbias = %.2f\n", w[0], w[1], w[2], w[3], bias[0]);
}
