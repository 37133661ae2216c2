#include <stdint.h>

void midpoint(const uint32_t *a, const uint32_t *b, uint32_t *y) {
  for (int i = 0; i < 8; i++) {
    y[i] = a[i] / 2 + b[i] / 2;
  }
}
