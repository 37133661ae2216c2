// tests/cuda/test_library.py runs these on its mock GPU, whose memory is the host's.
#include "support.h"

namespace api_test {
namespace {

Array on_gpu(Array array) {
  array.on_gpu = true;
  return array;
}

struct GpuConvolution {
  Floats x = {1, 2, 3, 4}, w = {1, 10, 100}, y = Floats(4, -1);
  const Floats wanted = {210, 321, 432, 43};
  const Config config{.backend = Backend::Cuda, .optimize = true};
};

}  // namespace

TEST_CASE_FIXTURE(GpuConvolution, "a GPU takes host arrays and its own" * doctest::skip()) {
  for (const Kernel& kernel :
       {Kernel(tensor_convolution(4), config), Kernel(padded_convolution(4), {.backend = Backend::Cuda})}) {
    y.assign(4, -1);
    CHECK(says(error_of([&] { kernel(on_gpu(x), on_gpu(w), y); }), "%y is on the host"));
    CHECK(says(error_of([&] { kernel(x, on_gpu(w), y); }), "%w is on the GPU"));
    CHECK(says(error_of([&] { kernel(on_gpu(x), on_gpu(w), on_gpu(x)); }), "overlap"));
    CHECK(y == Floats(4, -1));
    kernel(x, w, y);
    CHECK(y == wanted);
    y.assign(4, -1);
    kernel(on_gpu(x), on_gpu(w), on_gpu(y));
    CHECK(y == wanted);
  }
}

// Only waiting for the mock, or copying from it, reports the failure.
TEST_CASE_FIXTURE(GpuConvolution, "a failing GPU shows which launches wait" * doctest::skip()) {
  const Kernel kernel(tensor_convolution(4), config);
  kernel(on_gpu(x), on_gpu(w), on_gpu(y));
  CHECK(y == wanted);
  const Error error = error_of([&] { kernel(x, w, y); });
  CHECK(error.diagnostics()[0].code == "fault");
  CHECK(says(error, "error 716"));
}

TEST_CASE_FIXTURE(GpuConvolution, "with no GPU there is no Kernel" * doctest::skip()) {
  const Error error = error_of([&] { const Kernel kernel(tensor_convolution(4), config); });
  CHECK(error.diagnostics()[0].code == "fault");
  CHECK(says(error, "no GPU"));
}

}  // namespace api_test
