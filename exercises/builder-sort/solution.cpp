#include <uir/uir.h>

#include <iostream>

using namespace uir;

int main() {
  Builder b;
  const View<int> x = b.param<int>("x", {8});
  const View<int> y = b.param<int>("y", {8});
  Value<int> v[8];
  for (int k = 0; k < 8; k++) v[k] = x[k].load();
  for (int last = 7; last > 0; last--) {
    for (int k = 0; k < last; k++) {
      const Value<int> smaller = min(v[k], v[k + 1]);
      v[k + 1] = max(v[k], v[k + 1]);
      v[k] = smaller;
    }
  }
  for (int k = 0; k < 8; k++) y[k].store(v[k]);
  std::cout << b.finish().text();
}
