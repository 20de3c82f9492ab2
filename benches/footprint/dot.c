// A reduction across teams.
double dot(int n, double *x, double *y) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(x[:n], y[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += y[i] * x[i];
  return sum;
}
