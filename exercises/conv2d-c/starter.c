void conv2d(const int *x, int H, int W, const int *k, int KH, int KW, int *y) {
  // x is H by W, and k is KH by KW. Overwrite all of y.
}
