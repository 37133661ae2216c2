enum { CONST, ADD, SUB, PRINT };

static int lo_of(const int *lo, int line) { return line < 0 ? 0 : lo[line]; }
static int hi_of(const int *hi, int line) { return line < 0 ? 255 : hi[line]; }

void find_intervals(const int *op, const int *a, const int *b, const int *k, int n, int *lo, int *hi) {
  for (int i = 0; i < n; i++) {
    int first = i - a[i], second = i - b[i];
    if (op[i] == CONST) {
      lo[i] = hi[i] = k[i];
    } else if (op[i] == ADD) {
      lo[i] = lo_of(lo, first) + lo_of(lo, second);
      hi[i] = hi_of(hi, first) + hi_of(hi, second);
    } else if (op[i] == SUB) {
      lo[i] = lo_of(lo, first) - lo_of(lo, second);
      hi[i] = hi_of(hi, first) - hi_of(hi, second);
    } else {
      lo[i] = lo_of(lo, first);
      hi[i] = hi_of(hi, first);
    }
  }
}
