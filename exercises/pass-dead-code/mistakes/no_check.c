enum { CONST, ADD, SUB, PRINT };

void find_live(const int *op, const int *a, const int *b, int n, int *live) {
  for (int i = 0; i < n; i++) live[i] = op[i] == PRINT;
  for (int i = n - 1; i >= 0; i--) {
    if (!live[i] || op[i] == CONST) continue;
    live[i - a[i]] = 1;
    if (op[i] != PRINT && i - b[i] >= 0) live[i - b[i]] = 1;
  }
}
