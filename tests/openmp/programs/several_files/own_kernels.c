// Kernels of a second file, with a static named like one in the first.
#include "shared.h"
#include <stdio.h>

static int counter = 500;
#pragma omp declare target(counter)

int bump_own_counter(void) {
  int value;
#pragma omp target map(from : value)
  value = ++counter;
  return value;
}

long sum_in_own_kernel(int trips) {
  long sum;
#pragma omp target map(from : sum)
  sum = team_sum(trips);
  return sum;
}

void greet_from_own_kernel(void) {
#pragma omp target
  printf("greeting %d\n", 2);
}
