// Sums on whichever device there is, and says whose code did it.

#include <stdio.h>

enum vendor { HOST, NVIDIA, AMD };

#pragma omp begin declare target
static enum vendor built_for(void) {
#if defined(__NVPTX__)
  return NVIDIA;
#elif defined(__AMDGPU__)
  return AMD;
#else
  return HOST;
#endif
}
#pragma omp end declare target

int main(void) {
  int sum = 0, vendor = HOST;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : vendor)
  for (int i = 1; i <= 1000; i++) {
    sum += i;
    vendor = built_for();
  }
  const char *names[] = {"the host", "NVIDIA", "AMD"};
  printf("%d, from the code for %s\n", sum, names[vendor]);
  return sum != 500500 || vendor == HOST;
}
