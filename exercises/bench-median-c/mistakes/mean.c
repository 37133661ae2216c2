void summarize(const int *times, int N, int *least, int *median) {
  *least = times[0];
  for (int i = 0; i < N; i++)
    if (times[i] < *least) *least = times[i];
  int sum = 0;
  for (int i = 0; i < N; i++) sum += times[i];
  *median = sum / N;
}
