// A small program that needs the heap. ARRAY_BYTES gives it a device array of its own.

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef ARRAY_BYTES
#pragma omp begin declare target device_type(nohost)
char array[ARRAY_BYTES];
#pragma omp end declare target
#endif

int main(void) {
  int sum = 0, on_host = 1;
#pragma omp target map(tofrom : sum, on_host)
  {
    on_host = omp_is_initial_device();
    int *volatile numbers = malloc(64 * sizeof(int));
    for (int i = 0; i < 64; i++) numbers[i] = i;
    for (int i = 0; i < 64; i++) sum += numbers[i];
    free(numbers);
#if defined ARRAY_BYTES && defined __NVPTX__
    ((volatile char *)array)[sum] = 1;
#endif
  }
  printf("sum %d on %s\n", sum, on_host ? "the host" : "a device");
  return on_host;
}
