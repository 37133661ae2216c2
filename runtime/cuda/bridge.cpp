#include "runtime/cuda/bridge.h"

#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr const char* kBridgeText = R"(
#define UIRC_EXPORT extern "C" __attribute__((visibility("default")))

struct uirc_pointer {
  void *address;
  template <class T> operator T *() const { return static_cast<T *>(address); }
  operator intptr_t() const { return (intptr_t)address; }  // a size or a stride
};

UIRC_EXPORT int uirc_allocate(void **pointer, size_t bytes) { return cudaMalloc(pointer, bytes); }
UIRC_EXPORT int uirc_release(void *pointer) { return cudaFree(pointer); }
UIRC_EXPORT const char *uirc_error_text(int status) { return cudaGetErrorString((cudaError_t)status); }

UIRC_EXPORT int uirc_copy(void *to, const void *from, size_t bytes, int direction) {
  return cudaMemcpyAsync(to, from, bytes, (cudaMemcpyKind)direction, 0);
}

UIRC_EXPORT int uirc_time(int (*enqueue)(const void *), const void *work, int primed, float *milliseconds) {
  static cudaEvent_t start, stop;
  int status = 0;
  if (!stop) {
    // Scratch stays in the pool between launches. By default each wait would return it to the system.
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    if (cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess)
      cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
    cudaGetLastError();
    status = cudaEventCreate(&start);
    if (!status) status = cudaEventCreate(&stop);
  }
  if (!status && primed) status = enqueue(work);
  if (!status) status = cudaEventRecord(start, 0);
  if (!status) status = enqueue(work);
  if (!status) status = cudaEventRecord(stop, 0);
  if (!status) status = cudaEventSynchronize(stop);
  if (!status) status = cudaEventElapsedTime(milliseconds, start, stop);
  return status;
}
)";

// Some virtual GPUs have no cudaMallocAsync. cudaFree waits for the kernels.
constexpr std::string_view kBridgeLaunch = R"(  cudaError_t status = kernel_launch({0}stream);
  if (status != cudaErrorNotSupported) return status;
  cudaGetLastError();
  void *workspace = nullptr;
  status = cudaMalloc(&workspace, kernel_workspace_bytes({1}));
  if (status == cudaSuccess) status = kernel_launch_in({0}workspace, stream);
  cudaFree(workspace);
  return status;)";

}  // namespace

std::string CudaBridge::appended_to(const std::string& source, size_t words, size_t first_size,
                                    size_t sizes) {
  std::vector<std::string> arguments(words);
  for (size_t word = 0; word < words; word++)
    arguments[word] = fmt::format("uirc_pointer{{slots[{}]}}", word);
  const auto first = arguments.begin() + static_cast<int64_t>(first_size);
  const std::string all = join(arguments, ", ");
  // A program with sparse buffers is launched on pools, so uirc runs it only through `kernel`.
  const bool has_pools = source.find("\nstruct uir_pool {") != std::string::npos;
  const std::string launch = has_pools
                                 ? "  return cudaErrorInvalidValue;"
                                 : fmt::format(kBridgeLaunch, words == 0 ? "" : all + ", ",
                                               join({first, first + static_cast<int64_t>(sizes)}, ", "));
  return fmt::format(
      "{}{}\n"
      "UIRC_EXPORT int uirc_run([[maybe_unused]] void *const *slots) {{ return kernel({}); }}\n"
      "UIRC_EXPORT int uirc_launch([[maybe_unused]] void *const *slots, [[maybe_unused]] cudaStream_t "
      "stream) {{\n{}\n}}\n",
      source, kBridgeText, all, launch);
}

CudaBridge CudaBridge::of(const Library& library) {
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(library.find(name));
    if (!function) throw fault("the compiled CUDA has no {}", name);
  };
  CudaBridge bridge{};
  bind(bridge.run, "uirc_run");
  bind(bridge.launch, "uirc_launch");
  bind(bridge.allocate, "uirc_allocate");
  bind(bridge.release, "uirc_release");
  bind(bridge.copy, "uirc_copy");
  bind(bridge.time, "uirc_time");
  bind(bridge.error_text, "uirc_error_text");
  return bridge;
}

}  // namespace uir
