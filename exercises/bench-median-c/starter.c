void summarize(const int *times, int N, int *least, int *median) {
  // Set *least and *median.
}
