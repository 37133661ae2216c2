enum { CONST, ADD, SUB, PRINT };

void fold(int *op, const int *a, const int *b, int *k, int n) {
  // Turn each ADD or SUB of two constants into a constant.
}
