// A library with one kernel. `main.c` calls it.

#include <omp.h>
#include <stdio.h>

int print_sum(void) {
  int sum = 0, on_host = 1;
#pragma omp target map(tofrom : sum, on_host)
  {
    on_host = omp_is_initial_device();
#pragma omp parallel for
    for (int i = 0; i < 64; i++) {
#pragma omp atomic
      sum += i;
    }
  }
  printf("sum %d on %s\n", sum, on_host ? "the host" : "a device");
  return on_host;
}
