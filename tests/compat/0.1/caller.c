// Declares the emitted function for itself, as a user may.
#include <stdio.h>

int conv(const float *x, const float *w, float *y);

int main(void) {
  float x[] = {1, 2, 3, 4}, w[] = {1, 10, 100}, y[4];
  int status = conv(x, w, y);
  printf("%d %g %g %g %g\n", status, y[0], y[1], y[2], y[3]);
}
