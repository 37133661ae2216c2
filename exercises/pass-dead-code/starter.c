enum { CONST, ADD, SUB, PRINT };

void find_live(const int *op, const int *a, const int *b, int n, int *live) {
  // Set live[i] to 1 or 0 for each line.
}
