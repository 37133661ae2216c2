// The simulator's header, and what the bridge and the kit use besides. Events read the clock of device.c.
#pragma once

#include <stdlib.h>

#include "../../../simulator/embedded/cuda_runtime.h"
#undef memcpy
#undef memset

extern "C" {
extern double mock_clock_ms;
extern int mock_error;
}

// Waiting for the device is what reports a kernel's failure.
#define cudaDeviceSynchronize() cudaError_t(mock_error)
#define cudaStreamSynchronize(stream) ((void)(stream), cudaError_t(mock_error))
#define cudaMemcpy(...) (cudaMemcpy(__VA_ARGS__), cudaError_t(mock_error))

// With MOCK_NO_POOLS it is a virtual GPU that lacks cudaMallocAsync. With MOCK_STREAM, a launch on any other
// fails.
#define cudaMallocAsync(...) (getenv("MOCK_NO_POOLS") ? cudaErrorNotSupported : cudaMallocAsync(__VA_ARGS__))
#define cudaLaunchKernel(kernel, grid, block, arguments, shared, stream) \
  (getenv("MOCK_STREAM") && atol(getenv("MOCK_STREAM")) != (long)stream  \
       ? cudaErrorInvalidValue                                           \
       : cudaLaunchKernel(kernel, grid, block, arguments, shared, stream))

using cudaEvent_t = double*;
inline cudaError_t cudaEventCreate(cudaEvent_t* event) { return *event = new double, cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return *event = mock_clock_ms, cudaSuccess;
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaError_t(mock_error); }
inline cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop) {
  return *ms = float(*stop - *start), cudaSuccess;
}

using cudaMemPool_t = void*;
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };
inline cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  return *pool = nullptr, cudaSuccess;
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }

struct cudaDeviceProp {
  const char* name = "Mock GPU 0";
  int major = 9, minor = 0, l2CacheSize = 50 << 20;
};
extern "C" bool mock_has_gpu();
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) {
  return mock_has_gpu() ? cudaSuccess : cudaErrorInvalidValue;
}
