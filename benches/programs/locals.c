// Every thread calls a function with one globalized local of BYTES bytes, and uses up to 16 words of it.
#include "bench.h"

enum { WORDS = BYTES / 4, USED = WORDS < 16 ? WORDS : 16, STRIDE = WORDS / USED };

#pragma omp begin declare target
__attribute__((noinline)) static unsigned work(unsigned seed, void *volatile *slot) {
  unsigned local[WORDS];
  unsigned *words = pin(local, slot);
  for (int k = 0; k < USED; k++) words[k * STRIDE] = seed * 2654435761u + k;
  return words[(seed >> 7) % USED * STRIDE];
}
#pragma omp end declare target

#include "per_thread.h"
