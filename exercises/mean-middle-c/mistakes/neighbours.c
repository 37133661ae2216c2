void mean_middle(const int *x, int A, int N, int B, int *y) {
  for (int i = 0; i < A; i++) {
    for (int j = 0; j < B; j++) {
      int sum = 0;
      for (int p = 0; p < N; p++) sum += x[i * N * B + j * N + p];
      y[i * B + j] = sum / N;
    }
  }
}
