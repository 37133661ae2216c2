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

}  // namespace

std::string CudaBridge::appended_to(const std::string& source, size_t slots) {
  std::vector<std::string> arguments(slots);
  for (size_t slot = 0; slot < slots; slot++)
    arguments[slot] = fmt::format("uirc_pointer{{slots[{}]}}", slot);
  const std::string pointers = join(arguments, ", ");
  arguments.emplace_back("0");  // the default stream
  // A program with sparse buffers is launched on pools, so uirc runs it only through `kernel`.
  const bool has_pools = source.find("\nstruct uir_pool {") != std::string::npos;
  return fmt::format(
      "{}{}\n"
      "UIRC_EXPORT int uirc_run(void *const *slots) {{ (void)slots; return kernel({}); }}\n"
      "UIRC_EXPORT int uirc_launch(void *const *slots) {{ (void)slots; return {}; }}\n",
      source, kBridgeText, pointers,
      has_pools ? "cudaErrorInvalidValue" : fmt::format("kernel_launch({})", join(arguments, ", ")));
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
