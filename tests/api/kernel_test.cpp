#include <thread>

#include "support.h"

namespace api_test {

TEST_CASE("every back end that needs no GPU gives the padded convolution, from several threads at once") {
  for (const Backend backend : {Backend::Oracle, Backend::C, Backend::CudaSim}) {
    for (const bool optimize : {false, true}) {
      const Kernel kernel(optimize ? tensor_convolution(4) : padded_convolution(4),
                          {.backend = backend, .optimize = optimize});
      const Floats w = {1, 10, 100};
      std::array<int, 4> right{};
      std::vector<std::thread> threads;
      threads.reserve(right.size());
      for (size_t t = 0; t < right.size(); t++) {
        threads.emplace_back([&, t, s = static_cast<float>(t + 1)] {
          for (int round = 0; round < 10; round++) {
            Floats y(4, -1);
            kernel(Floats{s, 2 * s, 3 * s, 4 * s}, w, y);
            right[t] += y == Floats{210 * s, 321 * s, 432 * s, 43 * s} ? 1 : 0;
          }
        });
      }
      for (std::thread& thread : threads) thread.join();
      CHECK(right == std::array{10, 10, 10, 10});
    }
  }
}

TEST_CASE("a sparse handle keeps its leaves from launch to launch") {
  const std::string text =
      "%x = param slot=0 dtype=f32 shape=[4096] blocks=[[2]]\n%leaf = active %x kind=parallel\n"
      "%at = origin %leaf axis=0\n%pair = shrink %x %at shape=[2]\n%v = load %pair\n%t = add %v 1.0\n"
      "%s = store %pair %t\n%e = end %s %leaf\n";
  for (const Backend backend : {Backend::Oracle, Backend::C, Backend::CudaSim}) {
    const Kernel kernel(Program::parse(text), {.backend = backend, .optimize = true});
    Sparse x(kernel, "x");
    x.fill(std::array{4001, 6}, Floats{10, 20});
    kernel(x);
    kernel(x);
    CHECK(x.origins() == std::vector{6, 4000});
    Floats leaves(4);
    x.read(leaves);
    CHECK(leaves == Floats{22, 2, 2, 12});
    CHECK(says(error_of([&] { x.fill(std::array{4096}, Floats{1}); }), "outside"));
    CHECK(says(error_of([&] { kernel(Floats(4096)); }), "needs a Sparse"));
  }
}

TEST_CASE("one kernel takes its sizes and strides from the arrays") {
  const Program doubling = Program::parse(
      "%h = size 4 max=9\n%w = size 4 max=9\n%x = param slot=0 dtype=f32 shape=[%h, %w] strided=[0]\n"
      "%y = param slot=1 dtype=f32 shape=[%h, %w]\n%v = load %x\n%t = add %v %v\n%s = store %y %t\n");
  for (const Backend backend : {Backend::Oracle, Backend::C, Backend::CudaSim}) {
    const Kernel kernel(doubling, {.backend = backend, .optimize = true});
    Floats x = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    Floats y(4);
    Array crop(x.data() + 7, {2, 2});
    crop.strides = {-3, 1};
    kernel(crop, Array(y.data(), {2, 2}));
    CHECK(y == Floats{16, 18, 10, 12});
    kernel(Array(x.data(), {1, 3}), Array(y.data(), {1, 3}));
    CHECK(y == Floats{2, 4, 6, 12});

    crop.strides = {-3, -1};
    CHECK(says(error_of([&] { kernel(crop, Array(y.data(), {2, 2})); }), "stride"));
    CHECK(says(error_of([&] {
                 kernel(Array(x.data(), {1, 10}), Array(y.data(), {1, 10}));
               }),
               "%w cannot be 10"));
    CHECK(says(error_of([&] {
                 kernel(Array(x.data(), {1, 3}), Array(y.data(), {1, 4}));
               }),
               "its array is f32 [1,"));
    CHECK(y == Floats{2, 4, 6, 12});
  }
}

TEST_CASE("a launch checks its arrays before it touches one") {
  const Kernel kernel(padded_convolution(4), kOracle);
  Floats x(8, 1), w(3, 1), y(4, -1);
  const Floats fixed(4);
  const Array input(x.data(), {4});
  Array on_gpu = input;
  on_gpu.on_gpu = true;
  CHECK(says(error_of([&] { kernel(input, w); }), "has 3 params, but was given 2 arrays"));
  CHECK(says(error_of([&] { kernel(x, w, y); }), "%x is f32 [4], but its array is f32 [8]"));
  CHECK(says(error_of([&] { kernel(Array(x.data(), {2, 2}), w, y); }), "its array is f32 [2, 2]"));
  CHECK(says(error_of([&] { kernel(Ints(4), w, y); }), "its array is i32 [4]"));
  CHECK(says(error_of([&] { kernel(input, w, fixed); }), "stores to %y, but its array is const"));
  CHECK(says(error_of([&] { kernel(input, w, Array(x.data() + 3, {4})); }), "%x and %y overlap"));
  CHECK(says(error_of([&] { kernel(Array(nullptr, DType::F32, {4}), w, y); }), "is null"));
  CHECK(says(error_of([&] { kernel(Array(reinterpret_cast<char*>(x.data()) + 1, DType::F32, {4}), w, y); }),
             "not aligned"));
  CHECK(says(error_of([&] { kernel(on_gpu, w, y); }), "is on the GPU"));
  CHECK(y == Floats(4, -1));

  // Inputs may overlap, and an output may begin where an input ends.
  kernel(input, Array(x.data(), {3}), Array(x.data() + 4, {4}));
  CHECK(x == Floats{1, 1, 1, 1, 2, 3, 3, 2});
}

TEST_CASE("emit gives C or CUDA with the caller's name") {
  CHECK(emit(tensor_convolution(4), {}, "conv").find("int conv(const float *restrict b0") !=
        std::string::npos);
  CHECK(emit(tensor_convolution(4), {.backend = Backend::Cuda}).find("__global__") != std::string::npos);
  CHECK(error_of([] { emit(tensor_convolution(4), {}, "a b"); }).diagnostics()[0].code == "usage");
}

TEST_CASE("a bad configuration is an Error") {
  const auto refusal = [](const Config& config, const Pass& pipeline = standard_pipeline) {
    return error_of([&] { const Kernel kernel(tensor_convolution(4), config, pipeline); });
  };
  CHECK(says(refusal({.cpu = "z80"}), "there is no CPU 'z80'"));
  CHECK(says(refusal({.schedule = "uir-schedule 1\nparallel %nothing\n"}), "<schedule>:2: error[schedule]"));
  CHECK(says(refusal({.optimize = true, .schedule = "uir-schedule 1\n"}), "not both"));
  CHECK(says(refusal({}, {}), "left tensor statements"));
}

}  // namespace api_test
