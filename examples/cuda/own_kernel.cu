// A kernel of your own that calls an emitted tile function between two steps of its own, all in one launch.
//
//   uirc emit smooth.uir --target cuda --name smooth -o smooth.cu
//   nvcc own_kernel.cu -o own_kernel && ./own_kernel
#include <stdio.h>

#include "smooth.cu"

using Traits = uir_smooth::traits0;
constexpr int kRows = Traits::tiles;  // smooth.uir has one tile a row
constexpr int kWidth = 200;
constexpr int kCount = kRows * kWidth;

// Squares the bytes of a row, has the tile function smooth them, and marks where the result rises.
__global__ void find_rises(const uint8_t *bytes, float *squares, float *smoothed, uint8_t *rises) {
  extern __shared__ __align__(16) unsigned char uir_shared[];
  const int row = blockIdx.x * kWidth;

  for (int k = threadIdx.x; k < kWidth; k += Traits::block) squares[row + k] = bytes[row + k] * bytes[row + k];

  // A tile function has only the barriers that it needs within itself. Those around it are the caller's.
  __syncthreads();
  uir_smooth::tile0(blockIdx.x, uir_shared, squares, smoothed);
  __syncthreads();

  for (int k = threadIdx.x; k < kWidth; k += Traits::block)
    rises[row + k] = k > 0 && smoothed[row + k] > smoothed[row + k - 1];
}

static bool ok(cudaError_t status) {
  if (status != cudaSuccess) fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  return status == cudaSuccess;
}

static bool run_on_device(const uint8_t *bytes, uint8_t *rises) {
  uint8_t *device_bytes = nullptr;
  uint8_t *device_rises = nullptr;
  float *squares = nullptr;
  float *smoothed = nullptr;
  void *arguments[] = {&device_bytes, &squares, &smoothed, &device_rises};
  const bool done =
      ok(cudaMalloc((void **)&device_bytes, kCount)) && ok(cudaMalloc((void **)&device_rises, kCount)) &&
      ok(cudaMalloc((void **)&squares, kCount * sizeof(float))) &&
      ok(cudaMalloc((void **)&smoothed, kCount * sizeof(float))) &&
      ok(cudaMemcpy(device_bytes, bytes, kCount, cudaMemcpyHostToDevice)) &&
      ok(cudaLaunchKernel(find_rises, dim3(kRows), dim3(Traits::block), arguments, Traits::shared_bytes, nullptr)) &&
      ok(cudaMemcpy(rises, device_rises, kCount, cudaMemcpyDeviceToHost));
  cudaFree(device_bytes);
  cudaFree(device_rises);
  cudaFree(squares);
  cudaFree(smoothed);
  return done;
}

// The same in integers, which a float holds exactly at this size.
static int smoothed_at(const uint8_t *row, int k) {
  const int left = row[k > 0 ? k - 1 : k];
  const int right = row[k + 1 < kWidth ? k + 1 : k];
  return left * left + 2 * row[k] * row[k] + right * right;
}

int main() {
  static uint8_t bytes[kCount];
  static uint8_t rises[kCount];
  for (int k = 0; k < kCount; k++) bytes[k] = (uint8_t)(k * k % 251);
  if (!run_on_device(bytes, rises)) return 2;

  int wrong = 0;
  for (int at = 0; at < kCount; at++) {
    const int k = at % kWidth;
    const uint8_t *row = bytes + at - k;
    wrong += rises[at] != (k > 0 && smoothed_at(row, k) > smoothed_at(row, k - 1));
  }
  printf("%d of %d results are right\n", kCount - wrong, kCount);
  return wrong == 0 ? 0 : 1;
}
