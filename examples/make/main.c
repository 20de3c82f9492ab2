// A kernel that calls a function from another file.

#include <omp.h>
#include <stdio.h>

#include "steps.h"

int main(void) {
  int longest = 0, on_host = 0;
#pragma omp target teams distribute parallel for reduction(max : longest, on_host)
  for (int n = 1; n < 1000; n++) {
    int count = steps(n);
    longest = count > longest ? count : longest;
    on_host = omp_is_initial_device();
  }
  printf("longest chain below 1000: %d steps\n", longest);
  return longest != 178 || on_host;
}
