enum { CONST, ADD, SUB, PRINT };

static int is_const(const int *op, int line) { return op[line] == CONST; }

void fold(int *op, const int *a, const int *b, int *k, int n) {
  for (int i = 0; i < n; i++) {
    int first = i - a[i], second = i - b[i];
    if (op[i] != ADD && op[i] != SUB) continue;
    if (!is_const(op, first) || !is_const(op, second)) continue;
    k[i] = op[i] == ADD ? k[first] + k[second] : k[first] - k[second];
    op[i] = CONST;
  }
}
