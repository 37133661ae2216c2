void summarize(const int *times, int N, int *least, int *median) {
  *least = 0;
  for (int i = 0; i < N; i++) {
    if (times[i] < *least) *least = times[i];
    int below = 0, above = 0;
    for (int j = 0; j < N; j++) {
      below += times[j] < times[i];
      above += times[j] > times[i];
    }
    if (below <= N / 2 && above <= N / 2) *median = times[i];
  }
}
