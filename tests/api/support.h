// What the tests of the library share.
#pragma once

#include <doctest/doctest.h>
#include <uir/uir.h>

#include <cstdint>
#include <ostream>

namespace api_test {

using namespace uir;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

inline const Config kOracle{.backend = Backend::Oracle};

// The Error that the work throws.
inline Error error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return Error(Diagnostic{"none", "nothing was thrown"});
}

inline bool says(const Error& error, const std::string& part) {
  if (std::string(error.what()).find(part) != std::string::npos) return true;
  MESSAGE(std::string(error.what()));
  return false;
}

inline int count_of(const Program& program, const std::string& op) {
  int count = 0;
  for (const Node& node : program.statements()) count += node.is(op) ? 1 : 0;
  return count;
}

// y[i] is the sum of x[i + k - 1] * w[k], with zeros beyond both ends of x.
inline Program padded_convolution(int n) {
  Builder b;
  const View<float> x = b.param<float>("x", {n});
  const View<float> w = b.param<float>("w", {3});
  const View<float> y = b.param<float>("y", {n});
  {
    const Loop i(b, n);
    i.named("i");
    y[i].store(0);
    const Loop k(b, 3);
    k.named("k");
    const Value<int32_t> j = i + k - 1;
    y[i] += where(j >= 0 && j < n, x[clamp(j, 0, n - 1)].load(), 0) * w[k].load();
  }
  return b.finish();
}

inline Program tensor_convolution(int n) {
  Builder b;
  const Value<float> x = b.param<float>("x", {n}).load();
  const Value<float> w = b.param<float>("w", {3}).load();
  b.param<float>("y", {n}).store((x.pad({1}, {1}).window({3}) * w).reduce("add", {1}).named("sum"));
  return b.finish();
}

}  // namespace api_test
