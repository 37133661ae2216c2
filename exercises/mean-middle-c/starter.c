void mean_middle(const int *x, int A, int N, int B, int *y) {
  // x is [A, N, B], and y is [A, B].
}
