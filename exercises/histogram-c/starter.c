void histogram(const unsigned char *x, int N, int *bins) {
  // Count the pixels of x into the 16 bins.
}
