// Calls an emitted blur from two threads at once, on buffers that have only a float's alignment, and
// writes both results. The image comes on standard input.
#include <pthread.h>
#include <stdio.h>

#include "blur.h"

enum { kPixels = 201 * 67 };

static _Alignas(64) float image[1 + kPixels];
static _Alignas(64) float results[2][1 + kPixels];

static void* work(void* result) { return blur(image + 1, (float*)result + 1) == 0 ? result : NULL; }

int main(void) {
  pthread_t threads[2];
  if (fread(image + 1, sizeof(float), kPixels, stdin) != kPixels) return 1;
  for (int k = 0; k < 2; k++) {
    if (pthread_create(&threads[k], NULL, work, results[k]) != 0) return 1;
  }
  for (int k = 0; k < 2; k++) {
    void* done = NULL;
    if (pthread_join(threads[k], &done) != 0 || !done) return 1;
    fwrite(results[k] + 1, sizeof(float), kPixels, stdout);
  }
  return 0;
}
