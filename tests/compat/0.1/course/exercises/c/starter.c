// This copies x[i] to y[i]. Add x[i + 1].
void pair_sums(const int *x, int n, int *y) {
  for (int i = 0; i < n; i++) y[i] = x[i];
}
