enum { CONST, ADD, SUB, PRINT };

void find_intervals(const int *op, const int *a, const int *b, const int *k, int n, int *lo, int *hi) {
  // Set lo[i] and hi[i] for each line.
}
