void histogram(const unsigned char *x, int N, int *bins) {
  for (int b = 0; b < 16; b++) bins[b] = 0;
  for (int i = 0; i < N; i++) bins[x[i]] += 1;
}
