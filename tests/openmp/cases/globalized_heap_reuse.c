// Allocates and frees 96 MiB of globalized locals over 16 launches, with at most 512 KiB live.
// A heap that does not reuse freed blocks, within a kernel or between kernels, runs out.
#include "check.h"

enum { LAUNCHES = 16, ITEMS = 64, CALLS = 12, WORDS = 2048 };

#pragma omp declare target
__attribute__((noinline)) static unsigned visit(unsigned seed, void *volatile *slot) {
  unsigned scratch[WORDS];
  volatile unsigned *p = pin(scratch, slot);
  p[0] = seed;
  p[1 + seed % (WORDS - 2)] = 2 * seed;
  p[WORDS - 1] = 5;
  return p[0] + p[1 + seed % (WORDS - 2)] + p[WORDS - 1];
}
#pragma omp end declare target

int main(void) {
  unsigned sum[ITEMS];
  void *slot[ITEMS];
  int host = 0;
  for (int launch = 0; launch < LAUNCHES; launch++) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) \
    map(from : sum) map(alloc : slot) map(tofrom : host)
    for (int i = 0; i < ITEMS; i++) {
      if (i == 0) host |= omp_is_initial_device();
      unsigned s = 0;
      for (int c = 0; c < CALLS; c++) s += visit(launch * 1000 + i * 13 + c, &slot[i]);
      sum[i] = s;
    }
    for (int i = 0; i < ITEMS; i++)
      expect("sum", launch * ITEMS + i, sum[i],
             CALLS * (3 * (launch * 1000 + i * 13) + 5) + 3 * CALLS * (CALLS - 1) / 2);
  }
  return finish(host);
}
