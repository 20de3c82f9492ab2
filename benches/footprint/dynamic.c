// A loop whose chunks are handed out at run time.
void dynamic(int n, double *x, double *y) {
#pragma omp target teams distribute parallel for schedule(dynamic, 4) map(x[:n], y[:n])
  for (int i = 0; i < n; i++) y[i] += 2 * x[i];
}
