// Prints the first GPU's architecture, as nvcc's -arch takes it, and then a description.
#include <cuda_runtime.h>
#include <stdio.h>

int main() {
  cudaDeviceProp gpu;
  const cudaError_t status = cudaGetDeviceProperties(&gpu, 0);
  if (status != cudaSuccess) {
    fprintf(stderr, "error: there is no GPU to use: %s\n", cudaGetErrorString(status));
    return 1;
  }
  printf("sm_%d%d %s, with %d MiB of L2 cache\n", gpu.major, gpu.minor, gpu.name, gpu.l2CacheSize >> 20);
}
