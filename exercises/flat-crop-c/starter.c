void crop(const int *x, int H, int W, int *y) {
  // x has H rows of W elements. Fill y, which has H - 2 rows of W - 2.
}
