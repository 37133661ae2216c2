#include <uir/uir.h>

#include <iostream>

using namespace uir;

int main() {
  Builder b;
  const Value<int> x = b.param<int>("x", {9}).load();
  const Value<int> w = b.param<int>("w", {4}).load();
  const Value<int> d_y = b.param<int>("d_y", {6}).load();
  b.param<int>("d_x", {9}).store((d_y.pad({3}, {3}).window({4}) * w.flip({0})).reduce("add", {1}));
  b.param<int>("d_w", {4}).store((x.window({6}) * d_y).reduce("add", {1}));
  std::cout << b.finish().text();
}
