void crop(const int *x, int H, int W, int *y) {
  for (int i = 0; i < H - 2; i++) {
    for (int j = 0; j < W - 2; j++) {
      y[i * (W - 2) + j] = x[i * W + j];
    }
  }
}
