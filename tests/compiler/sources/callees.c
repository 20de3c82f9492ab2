#include "callees.h"

void increment(int *value) { ++*value; }

void fill_in_parallel(int *out, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = i;
}
