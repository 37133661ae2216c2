void matmul(const int *a, const int *b, int M, int K, int N, int *c) {
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < N; j++) {
      int sum = 0;
      for (int p = 0; p < K; p++) sum += a[i * K + p] * b[j * K + p];
      c[i * N + j] = sum;
    }
  }
}
