void matmul(const int *a, const int *b, int M, int K, int N, int *c) {
  // a is M by K, b is K by N, and c is M by N.
}
