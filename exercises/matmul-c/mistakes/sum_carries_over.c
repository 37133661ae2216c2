void matmul(const int *a, const int *b, int M, int K, int N, int *c) {
  for (int i = 0; i < M; i++) {
    int sum = 0;
    for (int j = 0; j < N; j++) {
      for (int p = 0; p < K; p++) sum += a[i * K + p] * b[p * N + j];
      c[i * N + j] = sum;
    }
  }
}
