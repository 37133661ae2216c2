void conv2d(const int *x, int H, int W, const int *k, int KH, int KW, int *y) {
  int OH = H - KH + 1;
  int OW = W - KW + 1;
  for (int r = 0; r < OH; r++) {
    for (int c = 0; c < OW; c++) {
      int sum = 0;
      for (int a = 0; a < KH; a++) {
        for (int b = 0; b < KW; b++) sum += x[(r + a) * W + (c + b)] * k[a * KH + b];
      }
      y[r * OW + c] = sum;
    }
  }
}
