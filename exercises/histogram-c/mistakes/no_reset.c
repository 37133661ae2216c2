void histogram(const unsigned char *x, int N, int *bins) {
  for (int i = 0; i < N; i++) bins[x[i] / 16] += 1;
}
