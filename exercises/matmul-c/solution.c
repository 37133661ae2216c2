// Each matrix is addressed with the length of its own rows.
void matmul(const int *a, const int *b, int M, int K, int N, int *c) {
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < N; j++) {
      int sum = 0;
      for (int p = 0; p < K; p++) sum += a[i * K + p] * b[p * N + j];
      c[i * N + j] = sum;
    }
  }
}
