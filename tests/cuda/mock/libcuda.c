/* Stands in for NVIDIA's driver. MOCK_GPU is "MAJOR MINOR SHARED_KIB", or unset for a machine with no GPU. */
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags) { return flags ? 1 : getenv("MOCK_GPU") ? 0 : 100; }

int cuGetErrorString(int status, const char** text) {
  *text = status == 100 ? "no CUDA-capable device is detected" : NULL;
  return *text ? 0 : 1;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? 0 : 101;
}

int cuDeviceGetName(char* name, int length, int device) {
  snprintf(name, length, "Mock GPU %d", device);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  int major, minor, shared;
  if (device != 0 || sscanf(getenv("MOCK_GPU"), "%d %d %d", &major, &minor, &shared) != 3) return 101;
  switch (attribute) {
    case 38: *value = 50 << 20; return 0;
    case 75: *value = major; return 0;
    case 76: *value = minor; return 0;
    case 97: *value = shared << 10; return 0;
    default: return 1;
  }
}
